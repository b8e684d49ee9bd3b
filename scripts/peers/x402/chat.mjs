// Usage: OPENAI_BASE_URL=… OPENAI_API_KEY=… node chat.mjs
// The official openai client, with nothing else set. It prints each piece of a
// streamed reply on a line, or else the error.
import OpenAI from "openai";

try {
  const messages = [{ role: "user", content: "one two three" }];
  for await (const chunk of await new OpenAI().chat.completions.create({ model: "echo", messages, stream: true })) {
    console.log(chunk.choices[0].delta.content);
  }
} catch (error) {
  console.log(error.constructor.name, error.message);
}
