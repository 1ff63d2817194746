package wrap

import "testing"

func TestOnlyAFolderNamedAfterThePackageCountsAsItsOwn(t *testing.T) {
	const name = "@someone/server-gmail-autoauth-mcp"
	for folder, want := range map[string]bool{
		".gmail-mcp": true, "MCP_gmail": true,
		".gmail": false, ".drive-mcp": false, ".gmail-mcp-work": false, ".mail-mcp": false, ".mcp": false, ".mcp-server": false,
	} {
		if got := isNamedAfter(folder, name); got != want {
			t.Errorf("%s: got %v, want %v", folder, got, want)
		}
	}
}
