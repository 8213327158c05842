// A shared worker with one stream for all tabs: over HTTP/1.1 a browser opens only six connections to a host.

import { Stream } from "./stream.js";

const tabs = new Set();
const stream = new Stream((message) => tabs.forEach((tab) => tab.postMessage(message)));

addEventListener("connect", ({ ports: [tab] }) => {
  tab.onmessage = ({ data }) => (data === "join" ? join(tab) : tabs.delete(tab));
});

function join(tab) {
  tabs.add(tab);
  if (stream.state) tab.postMessage({ state: stream.state });
  if (stream.state === "live") tab.postMessage({ change: { action: "anything" } });
  else stream.open();
}
