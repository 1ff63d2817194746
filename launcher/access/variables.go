package access

import (
	"slices"
	"strings"
)

// codeVariables have a program load code that its command does not show.
var codeVariables = [...]string{
	"LD_PRELOAD", "LD_AUDIT", "LD_LIBRARY_PATH", "BASH_ENV", "ZDOTDIR", "NODE_OPTIONS", "NODE_PATH",
	"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PERL5OPT", "PERL5LIB", "RUBYOPT", "RUBYLIB", "JAVA_TOOL_OPTIONS",
}

// LoadsCode reports whether a variable can change what a program runs.
func LoadsCode(variable string) bool {
	return slices.Contains(codeVariables[:], variable) || strings.HasPrefix(variable, "BASH_FUNC_")
}
