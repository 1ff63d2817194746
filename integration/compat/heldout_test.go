package compat

import (
	"slices"

	"corral/integration/harness"
)

// heldOutCases are chosen after a change to corral is finished, and are not used to shape it.
// A case that has led to a change moves to knownCases.
func heldOutCases() []generalCase {
	return slices.Concat(heldOutClients(), heldOutLocalTools())
}

func heldOutClients() []generalCase {
	const feed = `<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>http://arxiv.org/abs/2401.00001v1</id>` +
		`<title>Bess</title><summary>Oats</summary><published>2024-01-01T00:00:00Z</published></entry></feed>`
	return []generalCase{{
		name: "exa", kind: kindAPI, command: "npx -y exa-mcp-server@3.4.1", env: keyIn("EXA_API_KEY"),
		tool: "web_search_exa", arguments: `{"query":"horses"}`, answer: "Bess",
		service: keyed("api.exa.ai", `{"results":[{"id":"1","title":"Bess","url":"https://stables.example/","text":"Oats"}]}`),
	}, {
		// It takes only a token that has three parts.
		name: "mapbox", kind: kindAPI, command: "npx -y @mapbox/mcp-server@0.2.0",
		env:  map[string]string{"MAPBOX_ACCESS_TOKEN": "pk." + compatSecret + ".signature"},
		tool: "ForwardGeocodeTool", arguments: `{"q":"stables"}`, answer: "Bess",
		service: keyed("api.mapbox.com", `{"type":"FeatureCollection","features":[{"properties":{"name":"Bess"}}]}`),
	}, {
		name: "trello", kind: kindAPI, command: "npx @delorenj/mcp-server-trello@1.8.1",
		env:  map[string]string{"TRELLO_API_KEY": "0123456789abcdef0123456789abcdef", "TRELLO_TOKEN": compatSecret},
		tool: "list_boards", arguments: `{}`, answer: "Bess",
		service: keyed("api.trello.com", `[{"id":"1","name":"Bess"}]`),
	}, {
		name: "arxiv", kind: kindAPI, command: "uvx arxiv-mcp-server@0.8.2",
		tool: "search_papers", arguments: `{"query":"horses"}`, answer: "Bess",
		service: service{host: "export.arxiv.org", wants: "horses", reply: feed},
	}, {
		name: "elevenlabs", kind: kindAPI, command: "uvx elevenlabs-mcp@0.12.2", env: keyIn("ELEVENLABS_API_KEY"),
		tool: "list_models", arguments: `{}`, answer: "Bess",
		service: keyed("api.elevenlabs.io", `[{"model_id":"1","name":"Bess","languages":[]}]`),
	}}
}

func heldOutLocalTools() []generalCase {
	return []generalCase{{
		name: "repomix", kind: kindProject, command: "npx -y repomix@1.14.0 --mcp",
		files: map[string]string{"project/Bess.js": "const oats = 1;\n"},
		tool:  "pack_codebase", arguments: `{"directory":"$HOME/project"}`, answer: "Bess.js",
	}, {
		// It sets no upper bound on the SDK, and does not start with version 2.
		name: "text-editor", kind: kindProject, command: "uvx --with mcp<2 mcp-text-editor@1.0.2",
		files: map[string]string{"project/horses.txt": "Bess\n"},
		tool:  "get_text_file_contents", answer: "Bess",
		arguments: `{"files":[{"file_path":"$HOME/project/horses.txt","ranges":[{"start":1}]}]}`,
	}, {
		name: "shrimp", kind: kindFiles, command: "npx -y mcp-shrimp-task-manager@1.0.21",
		env:     map[string]string{"DATA_DIR": "$HOME/ShrimpData", "TEMPLATES_USE": "en", "ENABLE_GUI": "false"},
		prepare: func(u *harness.User) { u.Mkdir("ShrimpData") },
		tool:    "split_tasks", file: written{"ShrimpData/project/tasks.json", "Bess"},
		arguments: `{"updateMode":"append","tasksRaw":` +
			`"[{\"name\":\"Feed Bess\",\"description\":\"Buy oats for the horse\",\"implementationGuide\":\"Go to the mill\"}]"}`,
	}, {
		name: "workbooks", kind: kindFiles, command: "uvx excel-mcp-server@2.2.2 stdio --allow-dir $HOME/Documents",
		tool: "create_workbook", arguments: `{"path":"$HOME/Documents/Bess.xlsx"}`,
		file: written{"Documents/Bess.xlsx", "xl/workbook.xml"},
	}, {
		name: "dbhub", kind: kindPostgres, command: "npx @bytebase/dbhub@0.21.2 --transport stdio --dsn " + databaseURL,
		prepare: func(u *harness.User) { u.SQL(databaseURL, "create table mares (name text)") },
		tool:    "execute_sql", arguments: `{"sql":"insert into mares values ('Bess')"}`, row: "select name from mares",
	}}
}
