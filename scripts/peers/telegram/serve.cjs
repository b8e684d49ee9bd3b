// Usage: node serve.cjs PORT
// A stand-in for Telegram's Bot API, with routes of its own through which a test plays the people.
const TelegramServer = require("telegram-test-api");

new TelegramServer({ host: "127.0.0.1", port: Number(process.argv[2]), storeTimeout: 600 }).start();
