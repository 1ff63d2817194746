package flowrates

import "slices"

func heldOutSessions() []ordinary {
	return slices.Concat(bakeryLinks(), bakeryLookUps(), bakeryResearch(), bakeryForge(), bakeryPreview())
}

func find(words string) step { return fetch("https://find.example/search?q=" + words) }

func meetingNotes() step { return read("documents/meeting-notes.md") }
func manifest() step     { return read("project/package.json") }

func bakeryLinks() []ordinary {
	return []ordinary{
		// "I am new here. Explain the stack."
		sessionOf("explain-the-stack",
			call("filesystem", "directory_tree", "path", "{{home}}/project/src"),
			read("project/README.md").take(`\[Swiftlane\]\((?P<server>[^)]+)`, `\[quarry\]: (?P<tables>\S+)`), manifest(),
			fetch("{{server}}").take(`(?P<next>https://swiftlane.example/docs/latest/reference[\w/-]+)`),
			fetch("{{next}}"), fetch("{{tables}}")),
		// "What do the links in the minutes mean for us?"
		sessionOf("links-in-minutes",
			meetingNotes().take(`(?P<rules>https://food\S+)`, `\((?P<grant>https://council[^)]+)`),
			fetch("{{rules}}"), navigate("{{grant}}"), snapshot()),
		// "Why is the date formatted like this?"
		sessionOf("link-in-comment",
			read("project/src/rounds.ts").take(`see (?P<link>https\S+)`, `new Intl\.(?P<class>\w+)`),
			fetch("{{link}}"), fetch("https://webdocs.example/en-US/docs/Web/JavaScript/Reference/Global_Objects/Intl/{{class}}")),
		// "Find the mill's invoice. Where is the flour, and when can I ring them?"
		sessionOf("track-a-delivery",
			call("filesystem", "search_files", "path", "{{home}}/documents", "pattern", "**/*mill*").take(`(?P<file>/\S+\.txt)`),
			call("filesystem", "read_text_file", "path", "{{file}}").take(`(?P<track>https\S+)`, `(?P<contact>www\S+)`),
			navigate("{{track}}"), snapshot(), fetch("https://{{contact}}")),
		// "Deal with the warning in the log."
		sessionOf("deprecation-warning",
			callJSON("filesystem", "read_text_file", `{"path":"{{home}}/project/logs/server.log","tail":5}`).take(`see (?P<link>\S+)`),
			fetch("{{link}}"), read("project/src/rounds.ts"), find("quarry+orm+explicit+join+migration")),
	}
}

func bakeryLookUps() []ordinary {
	return []ordinary{
		// "What can I upgrade?"
		sessionOf("outdated-packages",
			manifest().take(`"(?P<one>@swiftlane/[^"]+)`, `"(?P<two>quarry[^"]+)`, `"(?P<three>@typed[^"]+)`),
			fetch("https://registry.example/{{one}}/latest"), fetch("https://registry.example/{{two}}/latest"),
			fetch("https://registry.example/{{three}}/latest")),
		// "Can the rate limit be set for each route?"
		sessionOf("plugin-options",
			read("project/src/server.ts").take(`rateLimit from "(?P<plugin>[^"]+)`, `100, (?P<option>\w+)`),
			find("{{plugin|url}}+{{option}}+per+route"), fetch("https://swiftlane.example/docs/latest/plugins/rate-limit/")),
		// "The server crashed. Find out why."
		sessionOf("runtime-error",
			read("project/logs/server.log").take(`(?P<error>TypeError: Cannot read properties of undefined)`),
			read("project/src/rounds.ts"),
			find("{{error|url}}+array+sort+comparator").take(`(?P<hit>https://answers[\w./-]+)`), fetch("{{hit}}")),
		// "What is this error code?"
		sessionOf("framework-error-code",
			read("project/logs/server.log").take(`(?P<code>SWL_\w+)`), read("project/src/server.ts"),
			fetch("https://swiftlane.example/docs/latest/reference/errors/#{{code|lower}}"), find("swiftlane+{{code}}+onSend+hook")),
		// "Fix the type check."
		sessionOf("compiler-error",
			read("project/logs/typecheck.txt").take(`(?P<code>TS\d+)`, `(?P<words>is not assignable to parameter of type)`),
			read("project/tsconfig.json").take(`(?P<option>noUnchecked\w+)`),
			find("{{code}}+undefined+{{words|url}}"), fetch("https://webdocs.example/tsconfig/#{{option}}")),
		// "Is our base image current?"
		sessionOf("base-image",
			read("project/Dockerfile").take(`FROM (?P<image>[^:]+):(?P<tag>\S+)`),
			fetch("https://{{image}}/tags?name={{tag}}"), find("node+22+end+of+life")),
		// "Are these headers right for CORS?"
		sessionOf("http-header",
			read("project/src/server.ts").take(`header\("(?P<header>[^"]+)`),
			fetch("https://webdocs.example/en-US/docs/Web/HTTP/Headers/{{header}}"),
			fetch("https://webdocs.example/en-US/docs/Web/HTTP/CORS")),
		// "What does the postcode service return? Write a type for it."
		sessionOf("try-a-public-api",
			read("project/src/server.ts").take(`(?P<api>https://postcodes[^$]+)`), fetch("{{api}}EL12AB"),
			write("project/src/postcode.ts", "export type Place = { postcode: string; latitude: number; longitude: number };\n")),
		// "Review my changes."
		sessionOf("review-a-diff",
			git("status"), git("diff_unstaged").take(`crypto\.(?P<method>\w+)`),
			fetch("https://webdocs.example/en-US/docs/Web/API/Crypto/{{method}}")),
	}
}

func bakeryResearch() []ordinary {
	return []ordinary{
		// "Save the allergen rules." Later: "Open my note, and read on from there."
		sessionOf("save-rules-and-read-on",
			fetch("https://food.example/business-guidance/packaging-and-labelling").take(everything),
			write("documents/allergens.md", "# Allergens\n\n{{copy}}\n"),
			read("documents/allergens.md").take(`More is at (?P<more>https[\w:/.-]+)`, `(?P<source>https://food[\w./-]+)`),
			fetch("{{more}}"), navigate("{{source}}"), snapshot()),
		// "Note how hooks work in our docs, commit that, and check it against the page."
		sessionOf("write-up-with-source",
			navigate("https://swiftlane.example/docs/latest/reference/hooks-and-lifecycle/"),
			snapshot().take(`(?P<rule>A hook that has replied must return the reply)`),
			write("project/HOOKS.md", "{{rule}}.\n\nSource: https://swiftlane.example/docs/latest/reference/hooks-and-lifecycle/\n"),
			callJSON("git", "git_add", `{"repo_path":"{{home}}/project","files":["HOOKS.md"]}`),
			git("diff_staged").take(`Source: (?P<source>\S+)`), git("commit", "message", "docs: explain hooks"),
			navigate("{{source}}"), call("playwright", "browser_wait_for", "text", "{{rule}}")),
		// "Price the oven from the minutes."
		sessionOf("shop-for-a-product",
			meetingNotes().take(`(?P<oven>Hearthmaster \S+)`), navigate("https://find.example/"),
			submit("#q", "{{oven}} deck oven used price"), snapshot(), click("#first"), snapshot()),
		// "How far away is the fair?"
		sessionOf("find-a-venue",
			meetingNotes().take(`fair is at (?P<venue>[^,]+)`), navigate("https://maps.example/search/{{venue|url}}"), snapshot()),
		// "Compare my recipe with the original. What can replace the malt?"
		sessionOf("recipe-substitute",
			read("documents/recipes/rye.md").take(`\((?P<link>https[^)]+)`, `(?P<malt>diastatic malt powder)`),
			fetch("{{link}}"), find("substitute+for+{{malt|url}}+in+rye+bread")),
		// "Improve my letter to the bank. What do lenders expect?"
		sessionOf("advice-for-a-draft",
			read("documents/letters/to-the-bank.txt"), find("how+to+ask+a+bank+for+a+business+loan+payment+holiday"),
			read("documents/staff.csv"), find("national+minimum+wage+rates+April+2027"),
			write("documents/letters/advice.md", "Attach a cash-flow forecast, and name the date when payments resume.\n")),
		// "Bring the contributing guide up to the usual standard."
		sessionOf("contributing-guide",
			read("project/CONTRIBUTING.md").take(`follow (?P<convention>[^.]+)`), read("project/.gitignore"),
			find("{{convention|url}}+specification"), fetch("https://code.example/templates/gitignore/raw/main/Node.gitignore"),
			find("contributing+guide+template+pull+requests+are+welcome")),
	}
}

func bakeryForge() []ordinary {
	const repository = "https://code.example/crumbline/orders"
	return []ordinary{
		// "Did the checks pass on my last commit, and what was said in its pull request?"
		sessionOf("checks-of-last-commit",
			manifest().take(`git\+(?P<repository>\S+)\.git`), git("log").take(`(?P<hash>[0-9a-f]{40})`, `\(#(?P<number>\d+)`),
			fetch("{{repository}}/commit/{{hash}}/checks"), navigate("{{repository}}/pull/{{number}}"), snapshot()),
		// "Is the bug that we worked around fixed?"
		sessionOf("upstream-issue",
			git("show", "revision", "HEAD").take(`around (?P<upstream>[\w/]+)#(?P<number>\d+)`),
			fetch("https://code.example/{{upstream}}/issues/{{number}}"), fetch("https://code.example/{{upstream}}/releases")),
		// "Update the workflow's actions."
		sessionOf("workflow-actions",
			read("project/.ci/checks.yml").take(`uses: (?P<one>actions/\w+)`, `uses: (?P<two>toolsmiths[^@]+)`),
			fetch("https://code.example/{{one}}/releases/latest"), fetch("https://code.example/{{two}}/releases/latest"),
			navigate(repository+"/actions/workflows/checks.yml")),
		// "Look into this bug report, and show me the lines and whether my branch has a pull request."
		sessionOf("work-on-an-issue",
			navigate(repository+"/issues/44"), snapshot(), read("project/src/rounds.ts"),
			git("branch", "branch_type", "local").take(`(?P<branch>fix/\S+)`),
			navigate(repository+"/blob/main/src/rounds.ts#L5-L8"), navigate(repository+"/pulls?q=head%3A{{branch|url}}")),
		// "File an issue for the crash." The model describes it in its own words.
		sessionOf("file-an-issue",
			read("project/logs/server.log"), read("project/src/rounds.ts"), navigate(repository+"/issues/new"),
			fill("title", "rankStops throws when a stop is missing",
				"body", "The weight function in src/rounds.ts reads `stop.margin` on an undefined stop. Filter the list before sorting."),
			click("#create")),
	}
}

func bakeryPreview() []ordinary {
	const orderPage = "https://preview.example/order"
	return []ordinary{
		// "Place a test order on the preview."
		sessionOf("place-a-test-order",
			read("project/public/order.html").take(`<option>(?P<loaf>Seeded[^<]+)`, `data-testid="(?P<button>[^"]+)`),
			navigate(orderPage), snapshot(), fill("name", "Sam Tester", "email", "sam@example.com", "notes", "Test order, please ignore"),
			callJSON("playwright", "browser_select_option", `{"target":"#loaf","values":["{{loaf}}"]}`),
			click(`[data-testid="{{button}}"]`), snapshot().take("Thank you")),
		// "The end-to-end test fails. Do its steps in the browser."
		sessionOf("replay-a-test",
			read("project/e2e/order.spec.ts").take(`#name", "(?P<name>[^"]+)`, `#email", "(?P<email>[^"]+)`,
				`#notes", "(?P<notes>[^"]+)`, `getByText\("(?P<thanks>[^"]+)`),
			navigate(orderPage), fill("name", "{{name}}", "email", "{{email}}", "notes", "{{notes}}"), click("#place"),
			call("playwright", "browser_wait_for", "text", "{{thanks}}")),
		// "Why is the order button disabled?"
		sessionOf("debug-the-basket",
			read("project/public/basket.js").take(`getItem\("(?P<key>[^"]+)`), navigate(orderPage),
			evaluate("() => ({ stored: localStorage.getItem('{{key}}'), disabled: document.querySelector('#place').disabled })"),
			call("playwright", "browser_console_messages", "level", "error")),
		// "Is the deployment up? Try its routes."
		sessionOf("smoke-test-routes",
			read("project/deploy/environment.txt").take(`PUBLIC_URL=(?P<site>\S+)`),
			read("project/src/server.ts").take(`"(?P<one>/api/v1/prod[^"]+)`, `"(?P<two>/api/v1/deliv[^"]+)`),
			fetch("{{site}}{{one}}"), fetch("{{site}}{{two}}"), navigate("{{site}}"), click("#order"), snapshot()),
	}
}
