// Preloaded into every AgentBnB process of the tests. `serve` asks for all
// interfaces and the CLI knows a public hub; this keeps both on 127.0.0.1.
const { Server, Socket } = require("node:net");
const loopback = "127.0.0.1";

const { listen } = Server.prototype;
Server.prototype.listen = function (where, ...rest) {
  const tcp = where?.port !== undefined;
  return listen.call(this, tcp ? { ...where, host: loopback } : where, ...rest);
};

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = first?.host ?? (typeof second === "string" ? second : loopback);
  if (host !== loopback && host !== "localhost") {
    throw new Error(`a test peer may not connect to ${host}`);
  }
  return connect.apply(this, args);
};
