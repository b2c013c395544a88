"""Repair Typer's completion script for zsh, in which the first Tab does nothing."""

from typer import _completion_shared

# zsh autoloads this file as the body of the completer, on the first Tab. Typer's script only
# defines the function then, so that Tab does nothing. Sourced by hand, it registers it.
_ZSH_SCRIPT = """
#compdef %(prog_name)s

%(complete_func)s() {
  eval $(env _TYPER_COMPLETE_ARGS="${words[1,$CURRENT]}" %(autocomplete_var)s=complete_zsh %(prog_name)s)
}

compdef %(complete_func)s %(prog_name)s
if [[ $funcstack[1] == _%(prog_name)s ]]; then
  %(complete_func)s "$@"
fi
"""


def patch_zsh_script() -> None:
    """Make --install-completion and --show-completion use our script.

    Typer has no public way to replace it.
    """
    _completion_shared._completion_scripts["zsh"] = _ZSH_SCRIPT
