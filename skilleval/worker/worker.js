// Serves the skill catalog from R2, and the skill_lift table from D1, read-only.
// With the secret API_TOKEN set, every request needs it as a bearer token.

const OBJECTS = new Map([
  ["/", ["catalog.md", "text/markdown; charset=utf-8"]],
  ["/catalog.md", ["catalog.md", "text/markdown; charset=utf-8"]],
  ["/api/verdicts", ["catalog.json", "application/json"]],
]);

// Each filter is a fixed condition. What the caller sends is only ever bound.
const FILTERS = new Map([
  ["agent_role", "agent_role = ?"],
  ["task_id", "task_id = ?"],
  ["variant", "variant = ?"],
  ["model", "model = ?"],
  ["repo", "repo = ?"],
  ["skill_id", "EXISTS (SELECT 1 FROM json_each(iif(json_valid(skill_ids), skill_ids, '[]')) WHERE value = ?)"],
  ["since", "ts >= ?"],
  ["until", "ts < ?"],
  ["cursor", "skill_lift.rowid > ?"],
]);
const NUMBERS = new Set(["since", "until", "cursor", "limit"]);
const DEFAULT_LIMIT = 100;
const MAX_LIMIT = 1000;

function reply(status, body, type, headers = {}) {
  return new Response(body, {
    status,
    headers: {
      "Content-Type": type,
      "Content-Security-Policy": "default-src 'none'",
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
      ...headers,
    },
  });
}

const json = (status, value, headers) => reply(status, JSON.stringify(value), "application/json", headers);

async function authorized(request, token) {
  if (!token) return true;
  const given = /^Bearer +(.+)$/i.exec(request.headers.get("Authorization") ?? "")?.[1] ?? "";
  // Hashes have one length, so the comparison's time says nothing of the token's.
  const hash = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return crypto.subtle.timingSafeEqual(await hash(given), await hash(token));
}

async function trials(params, db) {
  const conditions = ["true"];
  const values = [];
  let limit = DEFAULT_LIMIT;
  for (const name of new Set(params.keys())) {
    const [text, ...more] = params.getAll(name);
    if (name !== "limit" && !FILTERS.has(name)) {
      return json(400, { error: `unknown parameter: use limit, ${[...FILTERS.keys()].join(", ")}` });
    }
    if (more.length > 0) return json(400, { error: `${name} is given twice` });
    if (NUMBERS.has(name) && !/^\d{1,15}$/.test(text)) return json(400, { error: `${name} must be a whole number` });
    if (name === "limit") {
      limit = Number(text);
    } else {
      conditions.push(FILTERS.get(name));
      values.push(NUMBERS.has(name) ? Number(text) : text);
    }
  }
  if (limit < 1 || limit > MAX_LIMIT) return json(400, { error: `limit must be from 1 to ${MAX_LIMIT}` });

  let rows = [];
  try {
    const sql = `SELECT rowid, * FROM skill_lift WHERE ${conditions.join(" AND ")} ORDER BY rowid LIMIT ?`;
    rows = (await db.prepare(sql).bind(...values, limit + 1).all()).results;
  } catch (error) {
    if (!String(error).includes("no such table")) throw error; // the first write creates it
  }
  return json(200, {
    version: 1,
    trials: rows.slice(0, limit).map(({ rowid, ...trial }) => trial),
    next_cursor: rows.length > limit ? String(rows[limit - 1].rowid) : null,
  });
}

async function route(request, env) {
  if (!(await authorized(request, env.API_TOKEN))) {
    return json(401, { error: "send the token as Authorization: Bearer TOKEN" }, { "WWW-Authenticate": "Bearer" });
  }
  if (request.method !== "GET" && request.method !== "HEAD") {
    return json(405, { error: "this API is read-only" }, { Allow: "GET, HEAD" });
  }
  const url = new URL(request.url);
  if (url.pathname === "/api/trials") return trials(url.searchParams, env.DB);
  if (!OBJECTS.has(url.pathname)) return json(404, { error: "the paths are /catalog.md, /api/verdicts and /api/trials" });
  const [key, type] = OBJECTS.get(url.pathname);
  const object = await env.CATALOG.get(key);
  if (!object) return json(404, { error: "no catalog yet: run `wakepurse lift publish`" });
  return reply(200, object.body, type, { ETag: object.httpEtag });
}

export default {
  async fetch(request, env) {
    try {
      return await route(request, env);
    } catch (error) {
      console.error(error);
      return json(500, { error: "the store did not answer" });
    }
  },
};
