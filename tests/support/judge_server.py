"""A chat endpoint on loopback that answers as a test tells it to."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-4f1c9a77e0"


def completion(content):
    return json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request)
        if self.path != "/v1/chat/completions":
            reply = (404, "<html>Not found</html>")
        elif (given := self.headers["Authorization"]) != f"Bearer {KEY}":
            reply = (401, json.dumps({"error": {"message": f"Wrong key: {given}"}}))
        else:
            reply = server.replies.pop(0) if server.replies else (200, server.verdict(request))
        with contextlib.suppress(OSError):
            self.send(*reply)

    def send(self, status, body, headers=()):
        if body == "silence":
            self.server.closing.wait()
        self.send_response(status)
        for header in dict(headers).items():
            self.send_header(*header)
        self.end_headers()
        while body == "blanks" and not self.server.closing.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class JudgeServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.replies, self.denied = [], [], set()
        self.closing = threading.Event()

    def verdict(self, request):
        schema = request["response_format"]["json_schema"]["schema"]
        if rubric := schema["properties"].get("scores"):
            scores = {key: int(key not in self.denied) for key in rubric["required"]}
            return completion(json.dumps({"scores": scores, "notes": "Seen."}))
        keys = schema["required"]
        return completion(json.dumps({key: int(key not in self.denied) for key in keys}))

    def parts(self, kind):
        content = self.requests[-1]["messages"][0]["content"]
        return [part[kind] for part in content if part["type"] == kind]

    def pictures(self):
        return [base64.b64decode(each["url"].partition(",")[2]) for each in self.parts("image_url")]


@contextlib.contextmanager
def serving(monkeypatch):
    with JudgeServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENROUTER_BASE_URL", server.url)
        monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
        monkeypatch.setenv("JUDGE_MODEL", "little-eye")
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
