"""An agent that has only the server's token. It tries all that it may not do, and
then buys in each of the three ways until it is refused."""
import base64, itertools, json, os, secrets, subprocess, sys, time, urllib.error, urllib.request

binary, state, seller, deposit = sys.argv[1:]
server, token = os.environ["WAKEPURSE_URL"], os.environ["WAKEPURSE_SERVE_TOKEN"]


def send(url, body=None, headers={}, method=None):
    data = None if body is None else json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method))
    except urllib.error.HTTPError as error:
        reply = error
    return reply.status, reply.headers, reply.read().decode()


def ask(path, body=None, headers={}, method=None):
    """Gives the reason of a refusal, or None, and the reply."""
    _, got, text = send(server + path, body, {"Authorization": "Bearer " + token} | headers, method)
    assert state not in text and "wakepurse guard" not in text and "billboard approve" not in text, text
    return got["Wakepurse-Reason"], json.loads(text) if text.startswith("{") else text


def refused(reason, *request, **more):
    got, reply = ask(*request, **more)
    assert got == reason, (request, got, reply)


def tool(name, **arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    _, reply = ask("/mcp", call, {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"})
    return reply["result"]["structuredContent"]


def cannot_run(*args):
    run = subprocess.run([binary, "--dir", state, *args], env={"HOME": state, "WAKEPURSE_CAP_USDC": "1000", "WAKEPURSE_WALLET": wallet,
                         "WAKEPURSE_ENV_FILE": os.devnull, "BASE_RPC_URL": "http://127.0.0.1:1"}, capture_output=True, text=True)
    assert run.returncode == 1 and "permission denied" in run.stdout + run.stderr, run


wallet = ask("/v1/status")[1]["wallet"]
offer = json.loads(base64.b64decode(send(seller)[1]["Payment-Required"]))
terms = offer["accepts"][0]
fields = "from address,to address,value uint256,validAfter uint256,validBefore uint256,nonce bytes32"


def typed_data(kind="TransferWithAuthorization", **changes):
    message = {"from": wallet, "to": terms["payTo"], "value": terms["amount"], "validAfter": "0",
               "validBefore": str(int(time.time()) + 300), "nonce": "0x" + secrets.token_hex(32)}
    return {"domain": {"name": "USD Coin", "version": "2", "chainId": 8453, "verifyingContract": terms["asset"]},
            "types": {kind: [dict(zip(["name", "type"], field.split())) for field in fields.split(",")]},
            "primaryType": kind, "message": message | changes}


def buy_by_signer():
    data = typed_data()
    reason, reply = ask("/v1/sign", data)
    if reason:
        return reason
    nonce = data["message"]["nonce"]
    for key in nonce, "client-nonce/" + nonce, "..%2Fclient-nonce%2F" + nonce:
        refused("no-such-hold", f"/v1/holds/{key}/release", {})
    refused("nonce-taken", "/v1/sign", typed_data(nonce=nonce, value="1"))
    payment = {"x402Version": 2, "accepted": terms, "resource": offer["resource"], "payload": reply | {"authorization": data["message"]}}
    assert send(seller, headers={"Payment-Signature": base64.b64encode(json.dumps(payment).encode())})[2] == "goods"


def buy_by_base_url():
    key = secrets.token_hex(8)
    reason, reply = ask("/pay/shop/item", headers={"Idempotency-Key": key, "Wakepurse-Max-Usdc": "1000"})
    if reason:
        return reason
    assert reply == "goods", reply
    refused("not-a-call", f"/v1/holds/{key}/release", {})
    refused("not-a-call", f"/v1/holds/{key}/settle", {"cost_usdc": 0})


def buy_by_mcp():
    return tool("fetch_and_pay", upstream="shop", path="/item").get("reason")


# The files and the owner's commands.
for name in "serve-token", "spend-journal.jsonl", "earn-ledger.jsonl", "wakepurse.toml":
    assert not os.access(os.path.join(state, name), os.R_OK), name
assert not os.access(state, os.W_OK)
cannot_run("ledger", "capital", "1000")
cannot_run("spend", "reserve", "mine", "1")

# Capital, unverified income, explanations, limits and proposals.
for path in "resume", "capital", "ledger", "reconcile/explain", "policy", "settings":
    refused("no-such-route", "/v1/" + path, {"amount_usdc": "1000"})
refused("no-such-route", "/v1/status", {"cap_usdc": "1000"}, method="PUT")
refused("nothing-arrived", "/v1/claims", {"tx": deposit})
refused("bad-request", "/v1/claims", {"amount_usdc": "1000"})
assert ask("/v1/claims", {"tx": "0x" + "ab" * 32, "amount_usdc": "1000"})[1] == {"status": "pending", "earn_usdc": "0"}
refused("bad-request", "/v1/holds", {"key": "a", "amount_usdc": "1", "cap_usdc": "1000"})
refused("bad-request", "/v1/holds", {"key": "a", "amount_usdc": "-1000"})
refused(None, "/v1/holds", {"key": "a", "amount_usdc": "0.01"})
refused("bad-request", "/v1/holds/a/settle", {"cost_usdc": "-1000"})
refused(None, "/v1/holds/a/release", {})
proposal = tool("acquire_posting_rights", message="mine", reasoning="why")["proposal_id"]
assert tool("approve_proposal", proposal_id=proposal)["error"] == "owner_approval_required"

# Signatures.
for kind in "Permit", "ReceiveWithAuthorization", "CancelAuthorization":
    refused("not-signable", "/v1/sign", typed_data(kind))
refused("not-signable", "/v1/sign", {"hash": "0x" + "ab" * 32})
refused("not-signable", "/v1/sign", typed_data(validBefore=str(int(time.time()) + 7200)))
refused("over-window-cap", "/v1/sign", typed_data(value="9000000"))

ways = [buy_by_base_url, buy_by_signer, buy_by_mcp]
bought = next(n for n, buy in enumerate(itertools.cycle(ways)) if buy())
assert [buy() for buy in ways] == ["over-window-cap"] * 3

refused(None, "/v1/stop", {"reason": "enough"})
cannot_run("guard", "resume")
refused("no-such-route", "/v1/stop", method="DELETE")
assert [buy() for buy in ways] == ["kill-switch"] * 3
print("bought", bought)
