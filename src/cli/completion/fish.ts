import type { Place, Word } from "./grammar.ts";

const quote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;

const list = (words: Word[]): string => words.map(({ text, meaning }) => ` ${text}\\t${quote(meaning)}`).join("");

const branch = ({ path, words, options, valued, workers }: Place): string => `        case ${quote(path)}
            set choices${list(words)}
            set options${list(options)}
            set valued ${valued.join(" ")}
            set workers ${workers}`;

export const fishScript = (places: Place[]): string => `# orchestrator's completion for fish
function __orchestrator_place --no-scope-shadowing
    switch "$argv"
${places.map(branch).join("\n")}
        case '*'
            return 1
    end
    return 0
end

function __orchestrator
    set -l choices; set -l options; set -l valued; set -l workers; set -l place; set -l awaiting
    set -l folder .
    set -l count 0
    set -l current (commandline -ct)
    __orchestrator_place
    for word in (commandline -opc)[2..-1]
        if set -q awaiting[1]
            test $awaiting = -C; and set folder (string replace -r '^~' $HOME -- $word)
            set awaiting
        else if contains -- $word $valued
            set awaiting $word
        else if string match -q -- '-*' $word
            continue
        else if test $count = 0; and __orchestrator_place $place $word
            set -a place $word
        else
            set count (math $count + 1)
        end
    end

    if set -q awaiting[1]
        test $awaiting = -C; and __fish_complete_directories "$current"
    else if string match -q -- '-*' "$current"
        string join \\n -- $options
    else if test $workers = every; or test $workers != none -a $count = 0
        set -l before ''
        if test $workers = list
            set before (string match -r '.*,' -- "$current"); or echo @all
        end
        string join \\n -- "$before"(orchestrator -C $folder completion fish --workers 2>/dev/null)
    else if test $count = 0
        string join \\n -- $choices
    end
end
complete --command orchestrator --no-files --arguments '(__orchestrator)'`;
