"""Shell completion, where Typer's own falls short."""

from typer import _completion_shared

# zsh autoloads this file as the body of the completer, on the first Tab. Typer's script only
# defines the function then, so that Tab does nothing. Sourced by hand, it registers it.
_ZSH = """
#compdef %(prog_name)s

%(complete_func)s() {
  eval $(env _TYPER_COMPLETE_ARGS="${words[1,$CURRENT]}" %(autocomplete_var)s=complete_zsh %(prog_name)s)
}

compdef %(complete_func)s %(prog_name)s
if [[ $funcstack[1] == _%(prog_name)s ]]; then
  %(complete_func)s "$@"
fi
"""


def mend_zsh_script() -> None:
    """For --install-completion and --show-completion. Typer has no public way to do this."""
    _completion_shared._completion_scripts["zsh"] = _ZSH
