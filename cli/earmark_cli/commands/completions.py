"""`earmark completions`. The scripts ask earmark on each Tab, so they cannot fall behind its commands."""

from argparse import ArgumentParser

# Each passes the words up to the cursor and reads lines of `candidate<Tab>description`. With no candidates,
# the shell offers file names. Each also has a function for a key, which searches for what is on the line and
# replaces that with the chosen command.
_SCRIPTS = {
    "bash": """\
_earmark() {
    # With another IFS, bash 3.2 would join the slice into one word.
    local words=("${COMP_WORDS[@]:1:COMP_CWORD}")
    local IFS=$'\\n'
    COMPREPLY=($(earmark completions --after "${words[@]}" 2>/dev/null | cut -f1))
}
complete -o default -F _earmark earmark

# To use it: bind -x '"\\ek": earmark_command'
earmark_command() {
    local chosen
    chosen=$(earmark pick --command --output stdout -- "${READLINE_LINE-}") || return 0
    if ((BASH_VERSINFO[0] >= 4)); then
        READLINE_LINE=$chosen
        # Before bash 5 this counts bytes, and anything past the end means the end.
        READLINE_POINT=$((${#chosen} * 4))
    else
        history -s -- "$chosen"
        echo "This bash cannot fill in the line. Press Up for the command." >&2
    fi
}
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

# To use it: bindkey '\\ek' earmark_command
earmark_command() {
    local chosen
    if chosen=$(earmark pick --command --output stdout -- "$BUFFER" </dev/tty); then
        BUFFER=$chosen
        CURSOR=$#BUFFER
    fi
    zle reset-prompt
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _earmark "$@"
else
    zle -N earmark_command
    if (( $+functions[compdef] )); then compdef _earmark earmark; fi
fi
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

# To use it: bind \\ek earmark_command
function earmark_command
    set -l chosen (earmark pick --command --output stdout -- (commandline) </dev/tty | string collect)
    if test -n "$chosen"
        commandline --replace -- $chosen
    end
    commandline --function repaint
end
""",
}


def configure_completions(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=_SCRIPTS)
    parser.epilog = 'Load it from your shell\'s profile, as in: eval "$(earmark completions bash)"'
    parser.epilog += (
        ". Its function earmark_command, bound to a key, puts an agent's past command on the line."
    )
    parser.set_defaults(run=lambda arguments: print(_SCRIPTS[arguments.shell], end=""))
