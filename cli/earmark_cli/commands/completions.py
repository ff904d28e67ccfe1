"""`earmark completions`. The scripts ask earmark on each Tab, so they cannot fall behind its commands."""

from argparse import ArgumentParser

# Each passes the words up to the cursor and reads lines of `candidate<Tab>description`. With no candidates,
# the shell offers file names.
_SCRIPTS = {
    "bash": """\
_earmark() {
    local IFS=$'\\n'
    COMPREPLY=($(earmark completions --after "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _earmark earmark
""",
    "zsh": """\
#compdef earmark
_earmark() {
    local -a found
    found=(${(f)"$(earmark completions --after "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    found=(${found//:/\\\\:})
    found=(${found/$'\\t'/:})
    if (( $#found )); then _describe earmark found; else _files; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _earmark "$@"; else compdef _earmark earmark; fi
""",
    "fish": """\
function __earmark_complete
    set -l current (commandline -ct)
    set -l found (earmark completions --after (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c earmark -f -a '(__earmark_complete)'
""",
}


def configure_completions(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=_SCRIPTS)
    parser.epilog = 'Load it from your shell\'s profile, as in: eval "$(earmark completions bash)"'
    parser.set_defaults(run=lambda arguments: print(_SCRIPTS[arguments.shell], end=""))
