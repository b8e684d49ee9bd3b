package agentpeer

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// event writes a server-sent event. The fields are JSON, each after a comma.
func event(w io.Writer, kind, fields string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}

// streamMessage writes turn as Anthropic's messages API does.
func streamMessage(w io.Writer, number int, turn Turn) {
	block := func(index int, start, delta string) {
		event(w, "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, start))
		event(w, "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, index, delta))
		event(w, "content_block_stop", fmt.Sprintf(`,"index":%d`, index))
	}
	event(w, "message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, number))
	for i, call := range turn {
		block(i,
			fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%q,"input":{}}`, number, i, call.Tool),
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(call.Input)))
	}
	reason := "tool_use"
	if len(turn) == 0 {
		reason = "end_turn"
		block(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`)
	}
	event(w, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, reason))
	event(w, "message_stop", "")
}

// streamResponse writes turn as OpenAI's responses API does.
func streamResponse(w io.Writer, number int, turn Turn) {
	item := func(value string) { event(w, "response.output_item.done", `,"item":`+value) }
	event(w, "response.created", fmt.Sprintf(`,"response":{"id":"resp_%d"}`, number))
	for i, call := range turn {
		kind, field := "function_call", "arguments"
		if call.Tool == ScriptTool {
			kind, field = "custom_tool_call", "input"
		}
		item(fmt.Sprintf(`{"type":%q,"call_id":"call_%d_%d","name":%q,%q:%s}`, kind, number, i, call.Tool, field, quote(call.Input)))
	}
	if len(turn) == 0 {
		item(fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":"done"}]}`, number))
	}
	event(w, "response.completed", fmt.Sprintf(`,"response":{"id":"resp_%d","usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}`, number))
}
