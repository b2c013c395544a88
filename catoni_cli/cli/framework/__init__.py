"""The machinery that turns functions into commands, with their help, completion and man pages."""
