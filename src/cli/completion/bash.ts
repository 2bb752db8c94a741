import { shellQuote } from "../../system/text.ts";
import type { Place, Word } from "./grammar.ts";

const list = (words: Word[]): string => shellQuote(words.map(({ text }) => text).join(" "));

const branch = ({ path, words, options, valued, workers }: Place): string =>
  `    ${shellQuote(path)}) choices=${list(words)} options=${list(options)} ` +
  `valued=${shellQuote(valued.join(" "))} workers=${workers} ;;`;

/** Needs no bash-completion package. It never evaluates what is typed, so Tab can't run a `$(...)` on the line. */
export const bashScript = (places: Place[]): string => `# orchestrator's completion for bash
_orchestrator_place() {
  case $1 in
${places.map(branch).join("\n")}
    *) return 1 ;;
  esac
}

_orchestrator() {
  local choices options valued workers place= folder=. awaiting= count=0 word index current=$2 before=
  COMPREPLY=()
  _orchestrator_place ''
  for ((index = 1; index < COMP_CWORD; index++)); do
    word=\${COMP_WORDS[index]}
    # Bash makes words of the = in --timeout=5 and of the @ in @all.
    if [[ $word == = || ($word == @ && $index == $((COMP_CWORD - 1)) && $current == @*) ]]; then continue
    elif [[ $awaiting == -C ]]; then
      case $word in
        \\"*\\" | \\'*\\') folder=\${word:1:\${#word}-2} ;;
        *) read folder <<<"$word" ;;
      esac
      awaiting=
    elif [[ $awaiting ]]; then awaiting=
    elif [[ " $valued " == *" $word "* ]]; then awaiting=$word
    elif [[ $word == -* ]]; then continue
    elif ((count == 0)) && _orchestrator_place "\${place:+$place }$word"; then place=\${place:+$place }$word
    else count=$((count + 1))
    fi
  done

  if [[ $awaiting ]]; then
    [[ $awaiting == -C ]] && compopt -o dirnames 2>/dev/null
    return 0
  elif [[ $current == -* ]]; then choices=$options
  elif [[ $workers == every || ($workers != none && $count == 0) ]]; then
    choices=$(orchestrator -C "\${folder/#\\~/$HOME}" completion bash --workers 2>/dev/null)
    if [[ $workers == list && $current == *,* ]]; then before=\${current%,*},
    elif [[ $workers == list ]]; then choices+=' @all'
    fi
  elif ((count > 0)); then return 0
  fi
  for word in $choices; do
    [[ $before$word == "$current"* ]] && COMPREPLY+=("$before$word")
  done
  return 0
}
complete -F _orchestrator orchestrator`;
