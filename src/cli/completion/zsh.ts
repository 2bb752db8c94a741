import { shellQuote } from "../../system/text.ts";
import type { Place, Word } from "./grammar.ts";

const list = (words: Word[]): string => words.map(({ text, meaning }) => shellQuote(`${text}:${meaning}`)).join(" ");

const branch = ({ path, words, options, valued, workers }: Place): string =>
  `    ${shellQuote(path)}) choices=(${list(words)}) flags=(${list(options)}) ` +
  `valued=(${valued.join(" ")}) workers=${workers} ;;`;

/** Works both when sourced and as a file named `_orchestrator` in `$fpath`. */
export const zshScript = (places: Place[]): string => `#compdef orchestrator
_orchestrator_place() {
  case $1 in
${places.map(branch).join("\n")}
    *) return 1 ;;
  esac
}

_orchestrator() {
  local -a choices flags valued
  local workers place= folder=. awaiting= count=0 word
  _orchestrator_place ''
  for word in "\${(@Q)words[2,CURRENT-1]}"; do
    if [[ -n $awaiting ]]; then
      [[ $awaiting == -C ]] && folder=\${word/#\\~/$HOME}
      awaiting=
    elif (( \${valued[(Ie)$word]} )); then awaiting=$word
    elif [[ $word == -* ]]; then continue
    elif (( count == 0 )) && _orchestrator_place "\${place:+$place }$word"; then place=\${place:+$place }$word
    else (( count += 1 ))
    fi
  done

  if [[ -n $awaiting ]]; then [[ $awaiting == -C ]] && _files -/
  elif [[ $PREFIX == -* ]]; then _describe option flags
  elif [[ $workers == every || ($workers != none && $count == 0) ]]; then
    choices=($(orchestrator -C "$folder" completion zsh --workers 2>/dev/null))
    [[ $workers == list ]] && ! compset -P '*,' && choices+=(@all)
    compadd -a choices
  elif (( count == 0 )); then _describe command choices
  fi
}

if [[ $funcstack[1] == _orchestrator ]]; then _orchestrator "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _orchestrator orchestrator
fi`;
