// Passes DevTools commands from Adom Bridge to the tabs that the owner allows, and to no others.
//
// To the bridge, this looks like a browser that has only those tabs. The id of a protocol session
// is "<tab id>" for a tab, and "<tab id>/<Chrome's session id>" for a frame in another process.

const PROTOCOL_VERSION = "1.3";
const RECONNECT_DELAY_MS = 1000;

const allowedTabIds = new Set();
// The socket to the bridge, once the bridge has proved itself.
let socket = null;
let isConnecting = false;

function send(message) {
  socket?.send(JSON.stringify(message));
}

// Tabs

async function targetInfoOf(tabId) {
  const targets = await chrome.debugger.getTargets();
  const target = targets.find((candidate) => candidate.tabId === tabId);
  return { targetId: target.id, type: "page", url: target.url, title: target.title };
}

async function announceTab(tabId) {
  const params = { sessionId: `${tabId}`, targetInfo: await targetInfoOf(tabId) };
  send({ method: "Target.attachedToTarget", params });
}

function updateBadge(tabId) {
  const text = allowedTabIds.has(tabId) ? "ON" : "";
  // This fails for a tab that has closed, which needs no badge.
  chrome.action.setBadgeText({ tabId, text }).catch(() => {});
}

async function allowTab(tabId) {
  await chrome.debugger.attach({ tabId }, PROTOCOL_VERSION);
  allowedTabIds.add(tabId);
  updateBadge(tabId);

  // A new connection announces every allowed tab by itself.
  if (socket) await announceTab(tabId);
  else await connect();
}

function forgetTab(tabId) {
  allowedTabIds.delete(tabId);
  updateBadge(tabId);
  send({ method: "Target.detachedFromTarget", params: { sessionId: `${tabId}` } });
  if (allowedTabIds.size === 0) socket?.close();
}

// Returns the tab id of a target, and throws unless the owner has allowed that tab.
async function requireAllowedTab(targetId) {
  const targets = await chrome.debugger.getTargets();
  const tabId = targets.find((target) => target.id === targetId)?.tabId;
  if (!allowedTabIds.has(tabId)) throw new Error("The owner has not allowed that tab.");
  return tabId;
}

// Commands

// The bridge may send these commands to the browser as a whole. An extension cannot pass such
// commands on to Chrome, so it imitates them.
const browserCommands = {
  async "Target.attachToTarget"({ targetId }) {
    await requireAllowedTab(targetId);
  },

  async "Target.activateTarget"({ targetId }) {
    const tabId = await requireAllowedTab(targetId);
    const tab = await chrome.tabs.update(tabId, { active: true });
    await chrome.windows.update(tab.windowId, { focused: true });
  },

  async "Target.closeTarget"({ targetId }) {
    const tabId = await requireAllowedTab(targetId);
    await chrome.tabs.remove(tabId);
  },

  async "Target.createTarget"() {
    const tab = await chrome.tabs.create({ url: "about:blank" });
    await allowTab(tab.id);
    return targetInfoOf(tab.id);
  },
};

// Runs a command in the tab or frame that `sessionId` names, or else as one of `browserCommands`.
function runCommand({ method, params, sessionId }) {
  if (sessionId) {
    const [tabId, frameSessionId] = sessionId.split("/");
    const debuggee = { tabId: Number(tabId), sessionId: frameSessionId };
    return chrome.debugger.sendCommand(debuggee, method, params);
  }
  if (!browserCommands[method]) throw new Error(`${method} is not offered through the extension.`);
  return browserCommands[method](params);
}

async function answerCommand(command) {
  try {
    const result = await runCommand(command);
    send({ id: command.id, result: result ?? {} });
  } catch (error) {
    send({ id: command.id, error: { message: error.message } });
  }
}

// The connection to the bridge

async function connect() {
  if (socket || isConnecting || allowedTabIds.size === 0) return;
  isConnecting = true;

  // The bridge writes its port and two secrets to this file, and each side proves itself with one
  // of them. The file is read each time, since each run of the bridge writes it anew.
  let pairing;
  try {
    const response = await fetch("pairing.json", { cache: "no-store" });
    pairing = await response.json();
  } catch {
    reconnectLater();
    return;
  }

  const candidate = new WebSocket(`ws://127.0.0.1:${pairing.port}/`);
  candidate.onclose = reconnectLater;
  candidate.onopen = () => candidate.send(pairing.extensionSecret);
  candidate.onmessage = (greeting) => {
    if (greeting.data === pairing.bridgeSecret) useSocket(candidate);
    else candidate.close();
  };
}

function reconnectLater() {
  socket = null;
  isConnecting = false;
  setTimeout(connect, RECONNECT_DELAY_MS);
}

function useSocket(trustedSocket) {
  socket = trustedSocket;
  socket.onmessage = (message) => answerCommand(JSON.parse(message.data));

  // Chrome reports the frames in other processes only when auto-attach goes from off to on. So it
  // is switched off here, before the bridge switches it on.
  const autoAttachOff = { autoAttach: false, waitForDebuggerOnStart: false };
  for (const tabId of allowedTabIds) {
    chrome.debugger
      .sendCommand({ tabId }, "Target.setAutoAttach", autoAttachOff)
      .finally(() => announceTab(tabId));
  }
}

// The browser's events

chrome.action.onClicked.addListener(async (tab) => {
  if (allowedTabIds.has(tab.id)) {
    await chrome.debugger.detach({ tabId: tab.id });
    forgetTab(tab.id);
  } else {
    await allowTab(tab.id);
  }
});

chrome.debugger.onDetach.addListener(({ tabId }) => forgetTab(tabId));

chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, params) => {
  // A new frame is paused until the bridge has set it up. With no bridge, it would stay so.
  if (method === "Target.attachedToTarget" && !socket) {
    const frame = { tabId, sessionId: params.sessionId };
    chrome.debugger.sendCommand(frame, "Runtime.runIfWaitingForDebugger");
  }

  // The bridge knows a frame's session by an id that starts with its tab's.
  if (method.startsWith("Target.") && params.sessionId) {
    params.sessionId = `${tabId}/${params.sessionId}`;
  }
  send({ method, params, sessionId: sessionId ? `${tabId}/${sessionId}` : `${tabId}` });
});

chrome.tabs.onUpdated.addListener(async (tabId) => {
  if (!allowedTabIds.has(tabId)) return;
  // A navigation clears the badge.
  updateBadge(tabId);
  send({ method: "Target.targetInfoChanged", params: { targetInfo: await targetInfoOf(tabId) } });
});
