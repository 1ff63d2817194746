// Package credential does four things with credentials. A file's name begins with its job.
//
//   - recognise: tell a credential from ordinary text, by its format, its name or its shape.
//   - mask: take credentials out of text. One replacer does so for every value that corral
//     knows, in the encodings of spelling.go. For the log, mask_guess.go adds those that it can only recognise.
//   - standin: read a profile's secret, and make the worthless value that the server gets.
//   - inject: add the real value to a request that has left the sandbox. One Injector does
//     so for a server's secrets and for the logins of package registries.
//
// It stores nothing, and must not know of MCP, approvals or package managers.
package credential
