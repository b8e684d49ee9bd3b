"""Buys one thing through `wakepurse serve`:  python3 agent.py UPSTREAM/PATH KEY"""
import json, os, sys, urllib.error, urllib.request

server = os.environ.get("WAKEPURSE_URL", "http://127.0.0.1:8402")
token = {"Authorization": "Bearer " + os.environ["WAKEPURSE_SERVE_TOKEN"]}
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # no proxy sees the token

def get(path, headers={}):
    try:
        with direct.open(urllib.request.Request(server + path, headers=token | headers)) as reply:
            return reply.read().decode()
    except urllib.error.HTTPError as error:
        if "Wakepurse-Reason" not in error.headers:
            raise  # the seller's own error
        refusal = json.load(error)
        sys.exit(f"{refusal['reason']}: {refusal['error']} (retry after: {refusal['retry_after_seconds']})")

what, key = sys.argv[1:]
print(get("/pay/" + what, {"Idempotency-Key": key}))  # one key never pays twice
print("left to spend:", json.loads(get("/v1/status"))["spendable_usdc"], "USDC")
