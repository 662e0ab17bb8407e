package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const openAIPath = "/chat/completions"

// openAI is the Chat Completions API, which vLLM, Ollama and llama.cpp serve too.
type openAI struct{}

func (openAI) path(base string) string {
	return strings.TrimSuffix(cmp.Or(base, "/v1"), openAIPath) + openAIPath
}

func (openAI) authorize(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

func (openAI) encode(model string, asked prompt, spoken dialect) ([]byte, error) {
	request := struct {
		Model               string        `json:"model"`
		Messages            []chatMessage `json:"messages"`
		Temperature         *float64      `json:"temperature,omitzero"`
		MaxCompletionTokens int           `json:"max_completion_tokens,omitzero"`
		MaxTokens           int           `json:"max_tokens,omitzero"`
	}{Model: model, Messages: []chatMessage{{"system", asked.system}, {"user", asked.user}}, Temperature: spoken.temperature()}
	switch spoken.limit {
	case maxCompletionTokens:
		request.MaxCompletionTokens = maxOutputTokens
	case maxTokens:
		request.MaxTokens = maxOutputTokens
	}
	return json.Marshal(request)
}

// adapt falls back to the older name of the token limit, and then to none, which suits a server whose whole context
// is smaller than the limit.
func (openAI) adapt(spoken dialect, complaint string) dialect {
	aboutLimit := strings.Contains(complaint, "max_completion_tokens") || strings.Contains(complaint, "max_tokens")
	if aboutLimit && spoken.limit < noTokenLimit {
		spoken.limit++
	}
	return spoken.adaptTemperature(complaint)
}

func (openAI) decode(body []byte) (completion, error) {
	var reply struct {
		Model   string `json:"model"`
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      struct {
				Content string `json:"content"`
				Refusal string `json:"refusal"`
			} `json:"message"`
		} `json:"choices"`
		Usage struct {
			PromptTokens     int `json:"prompt_tokens"`
			CompletionTokens int `json:"completion_tokens"`
		} `json:"usage"`
	}
	if json.Unmarshal(body, &reply, jsontext.AllowInvalidUTF8(true)) != nil || len(reply.Choices) != 1 {
		return completion{}, errors.New("not a chat completion with one choice")
	}
	choice := reply.Choices[0]
	done := completion{
		model: reply.Model, text: cmp.Or(choice.Message.Refusal, choice.Message.Content),
		inputTokens: reply.Usage.PromptTokens, outputTokens: reply.Usage.CompletionTokens,
	}
	switch {
	case choice.Message.Refusal != "", choice.FinishReason == "content_filter":
		done.problem = problemRefused
	case choice.FinishReason == "length":
		done.problem = problemTruncated
	case choice.FinishReason != "stop":
		done.problem = fmt.Sprintf("the model did not finish its reply (finish_reason %q)", choice.FinishReason)
	}
	return done, nil
}
