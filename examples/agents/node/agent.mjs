// An agent for Node 18 or later. It needs no package.
//
// The environment holds the address of sweepbench's gateway, a key for it, and the tools' address.
import { readFileSync } from "node:fs";

const { OPENAI_BASE_URL, OPENAI_API_KEY, SWEEPBENCH_MCP_URL, SWEEPBENCH_TASK } = process.env;

async function post(url, headers, body) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
  return response.json();
}

async function askModel(messages, tools) {
  const headers = { Authorization: `Bearer ${OPENAI_API_KEY}` };
  // Whichever model this names, the model that is being measured answers.
  const body = { model: "any", messages, tools };
  return (await post(`${OPENAI_BASE_URL}/chat/completions`, headers, body)).choices[0].message;
}

// sweepbench's MCP server keeps no session, so each request stands alone.
async function askServer(method, params) {
  const headers = { Accept: "application/json, text/event-stream" };
  const answer = await post(SWEEPBENCH_MCP_URL, headers, { jsonrpc: "2.0", id: 1, method, params });
  if (answer.error) throw new Error(answer.error.message);
  return answer.result;
}

async function runTool({ name, arguments: written }) {
  let parsed;
  try {
    parsed = JSON.parse(written || "{}");
  } catch {
    parsed = null;
  }
  if (parsed?.constructor !== Object) return "Error: the arguments must be one JSON object.";
  const { content } = await askServer("tools/call", { name, arguments: parsed });
  return content.map((part) => part.text).join("");
}

const task = JSON.parse(readFileSync(SWEEPBENCH_TASK, "utf8"));
const messages = [{ role: "system", content: task.system_prompt }, ...task.messages];
const tools = (await askServer("tools/list", {})).tools.map((tool) => ({
  type: "function",
  function: { name: tool.name, description: tool.description, parameters: tool.inputSchema },
}));

let said = await askModel(messages, tools);
while (said.tool_calls?.length) {
  messages.push(said);
  for (const call of said.tool_calls) {
    messages.push({ role: "tool", tool_call_id: call.id, content: await runTool(call.function) });
  }
  said = await askModel(messages, tools);
}
console.log(said.content ?? "");
