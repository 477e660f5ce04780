// Requests to the service. Every failure becomes a sentence for a clerk.

const LARGEST_UPLOAD = 50_000_000;
const UNREACHABLE = "The service cannot be reached. Check your connection, and try again.";
const BY_CODE = {
  401: "The service is locked. Enter its token, and try again.",
  413: "That is too much to send at once. The limit is 50 MB: scan at a lower resolution, or send fewer files.",
  422: "Something in the form is missing or not valid. Check it, and try again.",
};
const FAULT = "The service could not do that. Try again, and tell whoever runs it if this goes on.";
let token = "";

export const useToken = (given) => (token = given);

function withFields(data, fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value || value === 0) data.append(name, value);
  }
  return data;
}

/** The reply to a GET, or to a POST of a form. Blank fields are left out. */
export async function send(method, path, fields = {}) {
  const files = Object.values(fields).flat().filter((value) => value instanceof File);
  if (files.reduce((sum, file) => sum + file.size, 0) > LARGEST_UPLOAD) throw new Error(BY_CODE[413]);
  const data = withFields(files.length ? new FormData() : new URLSearchParams(), fields);
  const [url, body] = method === "POST" ? [path, data] : [`${path}?${data}`, null];
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(url, { method, body, headers }).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("locked"));
  const { detail } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(BY_CODE[reply.status] ?? detail ?? FAULT), { status: reply.status });
}

export const get = async (path, fields) => (await send("GET", path, fields)).json();
export const post = async (path, fields) => (await send("POST", path, fields)).json();
export const recordChanged = () => dispatchEvent(new Event("recorded"));

/** Judge a file, which always records it, and give the case as it is to be shown. */
export async function judge(verb, fields) {
  const reply = await send("POST", verb, { ...fields, record: true });
  const verdict = await reply.json();
  recordChanged();
  const isEarlier = reply.headers.has("Already-Recorded");
  return { ...(await get(`cases/${verdict.case}`)), candidates: verdict.candidates, isEarlier };
}

/** Erase something. If the service has doubts, ask, and give null for a no. */
export async function erase(path, fields) {
  try {
    return await post(path, fields);
  } catch (error) {
    if (error.status !== 409) throw error;
    return confirm(`${error.message} Go on?`) ? post(path, { ...fields, force: true }) : null;
  } finally {
    recordChanged();
  }
}
