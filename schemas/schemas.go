// Package schemas embeds the JSON Schemas that Suncly publishes for editors.
package schemas

import _ "embed" // For go:embed.

// Contract is the JSON Schema of a contract file.
//
//go:embed contract.schema.json
var Contract []byte
