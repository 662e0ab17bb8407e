package a2a

import (
	"encoding/base64"
	"strings"
)

// DecodeBase64 reads a file's content. It takes both alphabets, with or without padding, as protobuf's JSON does.
func DecodeBase64(text string) ([]byte, bool) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	return data, err == nil
}

func isBase64(text string) bool {
	_, ok := DecodeBase64(text)
	return ok
}

// InnerBase64 reads the second layer of base64 that the official SDKs put on a file in 0.3 over HTTP+JSON.
func InnerBase64(content []byte) ([]byte, bool) {
	data, err := base64.StdEncoding.AppendDecode(nil, content)
	return data, err == nil
}

func singleBase64(encoded string) string {
	if content, ok := DecodeBase64(encoded); ok {
		if _, twice := InnerBase64(content); twice {
			return string(content)
		}
	}
	return encoded
}
