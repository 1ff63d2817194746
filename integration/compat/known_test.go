package compat

import (
	"archive/zip"
	"io"
	"slices"
	"strings"

	"corral/integration/harness"
)

const (
	kindAPI      = "API"
	kindFiles    = "files"
	kindProject  = "project"
	kindPostgres = "PostgreSQL" // starts the database at databaseURL
	kindBrowser  = "Chromium"
	kindCompute  = "computation"
)

// knownCases were at hand while corral's general rules were written. None is dropped for failing under corral.
func knownCases() []generalCase {
	return slices.Concat(knownNodeClients(), knownPythonClients(), knownFileTools(), knownOthers())
}

func keyIn(variable string) map[string]string { return map[string]string{variable: compatSecret} }

// keyed is a service that expects the user's key.
func keyed(host, reply string) service { return service{host: host, reply: reply, wants: compatSecret} }

func knownNodeClients() []generalCase {
	return []generalCase{{
		name: "gmail", kind: kindAPI, command: "npx @gongrzhe/server-gmail-autoauth-mcp@1.1.11",
		files: map[string]string{
			".gmail-mcp/gcp-oauth.keys.json": `{"installed":{"client_id":"1","client_secret":"2"}}`,
			".gmail-mcp/credentials.json":    `{"access_token":"` + compatSecret + `","expiry_date":9999999999999}`,
		},
		tool: "list_email_labels", arguments: `{}`, answer: "Bess",
		service: keyed("gmail.googleapis.com", `{"labels":[{"id":"1","name":"Bess","type":"user"}]}`),
	}, {
		name: "figma", kind: kindAPI, command: "npx -y figma-developer-mcp@0.13.2 --figma-api-key=" + compatSecret + " --stdio",
		tool: "get_figma_data", arguments: `{"fileKey":"abc123"}`, answer: "Bess",
		service: keyed("api.figma.com", `{"name":"Bess","document":{"children":[]},"components":{},"componentSets":{},"styles":{}}`),
	}, {
		name: "jira", kind: kindAPI, command: "npx -y @aashari/mcp-server-atlassian-jira@3.3.0",
		env: map[string]string{
			"ATLASSIAN_SITE_NAME": "stables", "ATLASSIAN_USER_EMAIL": "ada@example.com", "ATLASSIAN_API_TOKEN": compatSecret,
		},
		tool: "jira_get", arguments: `{"path":"/rest/api/3/myself"}`, answer: "Bess",
		service: keyed("stables.atlassian.net", `{"displayName":"Bess"}`),
	}, {
		name: "hubspot", kind: kindAPI, command: "npx -y @hubspot/mcp-server@0.4.0", env: keyIn("PRIVATE_APP_ACCESS_TOKEN"),
		tool: "hubspot-list-objects", arguments: `{"objectType":"contacts"}`, answer: "Bess",
		service: keyed("api.hubspot.com", `{"results":[{"id":"1","properties":{"firstname":"Bess"}}]}`),
	}, {
		name: "perplexity", kind: kindAPI, command: "npx -y @perplexity-ai/mcp-server@1.2.1", env: keyIn("PERPLEXITY_API_KEY"),
		tool: "perplexity_search", arguments: `{"query":"horses"}`, answer: "Bess",
		service: keyed("api.perplexity.ai", `{"results":[{"title":"Bess","url":"https://stables.example/"}]}`),
	}, {
		name: "airtable", kind: kindAPI, command: "npx -y airtable-mcp-server@1.14.0", env: keyIn("AIRTABLE_API_KEY"),
		tool: "list_bases", arguments: `{}`, answer: "Bess",
		service: keyed("api.airtable.com", `{"bases":[{"id":"1","name":"Bess","permissionLevel":"read"}]}`),
	}, {
		name: "circleci", kind: kindAPI, command: "npx -y @circleci/mcp-server-circleci@0.20.0",
		env:  map[string]string{"CIRCLECI_TOKEN": compatSecret, "CIRCLECI_BASE_URL": "https://circleci.com"},
		tool: "list_followed_projects", arguments: `{"params":{}}`, answer: "Bess",
		service: keyed("circleci.com", `{"items":[{"name":"Bess","slug":"gh/ada/farm","vcs_type":"github"}],"next_page_token":null}`),
	}, {
		name: "shortcut", kind: kindAPI, command: "npx -y @shortcut/mcp@0.25.0", env: keyIn("SHORTCUT_API_TOKEN"),
		tool: "users-get-current", arguments: `{}`, answer: "Bess",
		service: keyed("api.app.shortcut.com", `{"id":"1","name":"Bess","mention_name":"Bess"}`),
	}, {
		name: "chart", kind: kindAPI, command: "npx -y @antv/mcp-server-chart@0.9.10",
		tool: "generate_pie_chart", arguments: `{"data":[{"category":"oats","value":7}]}`, answer: "Bess",
		service: service{host: "antv-studio.alipay.com", wants: "oats", reply: `{"success":true,"resultObj":"Bess.png"}`},
	}, {
		name: "remotion", kind: kindAPI, command: "npx @remotion/mcp@4.0.527",
		tool: "remotion-documentation", arguments: `{"query":"horses"}`, answer: "Bess",
		service: service{host: "mcp.remotion.dev", wants: "horses", reply: "Bess"},
	}}
}

func knownPythonClients() []generalCase {
	const hit = `<div class="result"><h2 class="result__title"><a href="https://stables.example/">Bess</a></h2></div>`
	return []generalCase{{
		name: "duckduckgo", kind: kindAPI, command: "uvx duckduckgo-mcp-server@0.7.0",
		tool: "search", arguments: `{"query":"horses"}`, answer: "Bess",
		service: service{host: "html.duckduckgo.com", wants: "horses", reply: hit},
	}, {
		name: "wikipedia", kind: kindAPI, command: "uvx wikipedia-mcp@2.0.1",
		tool: "search_wikipedia", arguments: `{"query":"horses"}`, answer: "Bess",
		service: service{host: "en.wikipedia.org", wants: "horses", reply: `{"query":{"search":[{"title":"Bess","pageid":1}]}}`},
	}, {
		name: "atlassian", kind: kindAPI, command: "uvx mcp-atlassian@0.23.1",
		env: map[string]string{
			"JIRA_URL": "https://farm.atlassian.net", "JIRA_USERNAME": "ada@example.com", "JIRA_API_TOKEN": compatSecret,
		},
		tool: "jira_get_issue", arguments: `{"issue_key":"FARM-1"}`, answer: "Bess",
		service: keyed("farm.atlassian.net", `{"id":"1","key":"FARM-1","fields":{"summary":"Bess"},"comments":[]}`),
	}, {
		name: "obsidian", kind: kindAPI, command: "uvx mcp-obsidian@0.2.3",
		env:  map[string]string{"OBSIDIAN_API_KEY": compatSecret, "OBSIDIAN_HOST": "127.0.0.1", "OBSIDIAN_PORT": "27124"},
		tool: "obsidian_list_files_in_vault", arguments: `{}`, answer: "Bess",
		service: service{host: "127.0.0.1:27124", tls: true, wants: compatSecret, reply: `{"files":["Bess.md"]}`},
	}}
}

func knownFileTools() []generalCase {
	return []generalCase{{
		name: "eslint", kind: kindProject, command: "npx @eslint/mcp@0.3.13", inProject: true,
		files: map[string]string{
			"project/eslint.config.mjs": `export default [{rules: {"no-unused-vars": "error"}}];`,
			"project/stable.js":         "const Bess = 1;\n",
		},
		tool: "lint-files", arguments: `{"filePaths":["$HOME/project/stable.js"]}`, answer: "'Bess' is assigned a value",
	}, {
		name: "cyanheads-git", kind: kindProject, command: "npx @cyanheads/git-mcp-server@2.15.3",
		env:   map[string]string{"MCP_TRANSPORT_TYPE": "stdio", "GIT_BASE_DIR": "$HOME/project", "LOGS_DIR": "$HOME/logs/git"},
		files: map[string]string{"project/Bess.txt": "oats"},
		tool:  "git_add", arguments: `{"path":"$HOME/project","paths":["Bess.txt"]}`, file: written{"project/.git/index", "Bess.txt"},
	}, {
		name: "memory-bank", kind: kindFiles, command: "npx -y @allpepper/memory-bank-mcp@0.2.2",
		env: map[string]string{"MEMORY_BANK_ROOT": "$HOME/bank"}, files: map[string]string{"bank/farm/brief.md": "A farm"},
		tool: "memory_bank_write", arguments: `{"projectName":"farm","fileName":"horses.md","content":"Bess"}`,
		file: written{"bank/farm/horses.md", "Bess"},
	}, {
		name: "taskmanager", kind: kindFiles, command: "npx -y @kazuph/mcp-taskmanager@1.1.1",
		tool: "request_planning", arguments: `{"originalRequest":"Feed Bess","tasks":[{"title":"Oats","description":"Buy"}]}`,
		file: written{"Documents/tasks.json", "Bess"},
	}, {
		name: "word", kind: kindFiles, command: "uvx --from office-word-mcp-server==1.1.11 word_mcp_server",
		tool: "create_document", arguments: `{"filename":"$HOME/Documents/Bess.docx"}`,
		file: written{"Documents/Bess.docx", "word/document.xml"},
	}, {
		name: "excel", kind: kindFiles, command: "npx --yes @negokaz/excel-mcp-server@0.12.0",
		prepare: func(u *harness.User) { writeWorkbook(u, "Documents/farm.xlsx", "Bess") },
		tool:    "excel_describe_sheets", arguments: `{"fileAbsolutePath":"$HOME/Documents/farm.xlsx"}`, answer: "Bess",
	}}
}

func knownOthers() []generalCase {
	return []generalCase{{
		name: "henkey-postgres", kind: kindPostgres,
		command: "npx @henkey/postgres-mcp-server@1.0.7 --connection-string " + databaseURL,
		prepare: func(u *harness.User) { u.SQL(databaseURL, "create table horses (name text)") },
		tool:    "pg_execute_mutation", arguments: `{"operation":"insert","table":"horses","data":{"name":"Bess"}}`,
		row: "select name from horses",
	}, {
		name: "alchemy", kind: kindPostgres, env: map[string]string{"DB_URL": databaseURL},
		command: "uvx --from mcp-alchemy==2026.10.15.202659 --with psycopg2-binary --refresh-package mcp-alchemy mcp-alchemy",
		prepare: func(u *harness.User) { u.SQL(databaseURL, "create table ponies (name text)") },
		tool:    "execute_query", arguments: `{"query":"insert into ponies values ('Bess')"}`, row: "select name from ponies",
	}, {
		// It sets no upper bound on the SDK, and does not start with version 2.
		name: "duckdb", kind: "DuckDB", command: "uvx --with mcp<2 mcp-server-duckdb@1.1.0 --db-path $HOME/duck/data/data.db",
		tool: "query", arguments: `{"query":"create table Bess (oats int)"}`, file: written{"duck/data/data.db", "Bess"},
	}, {
		// Both browsers are told to do without a screen and a download. They use HTTP, since they keep their own list of CAs.
		name: "puppeteer", kind: kindBrowser, command: "npx -y @modelcontextprotocol/server-puppeteer@2025.5.12",
		env: map[string]string{
			"PUPPETEER_SKIP_DOWNLOAD":   "true",
			"PUPPETEER_EXECUTABLE_PATH": "/usr/bin/chromium",
			"PUPPETEER_LAUNCH_OPTIONS":  `{"headless":true}`,
		},
		tool: "puppeteer_navigate", arguments: `{"url":"http://paddock.example/Bess"}`,
		service: service{host: "paddock.example", wants: "/Bess", reply: compatPage},
	}, {
		name: "agent-browser", kind: kindBrowser,
		command: "npx @agent-infra/mcp-server-browser@1.2.29 --headless --executable-path /usr/bin/chromium",
		tool:    "browser_navigate", arguments: `{"url":"http://meadow.example/Bess"}`,
		service: service{host: "meadow.example", wants: "/Bess", reply: compatPage},
	}, {
		name: "calculator", kind: kindCompute, command: "uvx mcp-server-calculator@0.2.1",
		tool: "calculate", arguments: `{"expression":"1234*5678"}`, answer: "7006652",
	}}
}

// writeWorkbook makes an Excel file with one empty sheet.
func writeWorkbook(u *harness.User, name, sheet string) {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		sheets    = `xmlns="` + schemas + `spreadsheetml/2006/main"`
		relations = schemas + "officeDocument/2006/relationships"
	)
	link := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="rId1" Type="` + relations + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	parts := map[string]string{
		"[Content_Types].xml":        `<Types xmlns="` + schemas + `package/2006/content-types"/>`,
		"_rels/.rels":                link("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
		"xl/worksheets/sheet1.xml":   `<worksheet ` + sheets + `><dimension ref="A1"/><sheetData/></worksheet>`,
		"xl/workbook.xml": `<workbook ` + sheets + ` xmlns:r="` + relations + `">` +
			`<sheets><sheet name="` + sheet + `" sheetId="1" r:id="rId1"/></sheets></workbook>`,
	}
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for path, content := range parts {
		part, err := archive.Create(path)
		harness.NoError(u.T, err)
		_, err = io.WriteString(part, content)
		harness.NoError(u.T, err)
	}
	harness.NoError(u.T, archive.Close())
	u.Write(name, file.String())
}
