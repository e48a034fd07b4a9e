// Asks Parley through Vercel's AI SDK, which shares no code with OpenAI's and checks each answer against a schema.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [baseURL, apiKey, image] = process.argv.slice(2);
const parley = createOpenAICompatible({ name: "parley", baseURL, apiKey, includeUsage: true, supportsStructuredOutputs: true });
const model = parley("helper");

const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `Sun in ${city}` });
const streamed = streamText({ model, prompt: "Weather?", tools: { weather }, stopWhen: stepCountIs(2) });
const result = { text: await streamed.text, tokens: (await streamed.totalUsage).totalTokens };

const messages = [{ role: "user", content: [{ type: "file", mediaType: "image/png", data: image }] }];
result.output = (await generateText({ model, messages, output: Output.object({ schema: z.object({ dots: z.number() }) }) })).output;
result.error = await generateText({ model: parley("private"), prompt: "Hi" }).catch(({ statusCode, message }) => [statusCode, message]);

console.log(JSON.stringify(result));
