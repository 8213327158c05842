"""The tools over MCP: stateless streamable HTTP, on the official SDK."""

from importlib.metadata import version
from typing import Any

import orjson
from django.conf import settings
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tidepool.protocol.addresses import is_loopback
from workplans.accounts import tokens
from workplans.api import tools
from workplans.api.errors import as_refusal
from workplans.api.waits import Wait
from workplans.events.actors import AgentActor
from workplans.serving import threads
from workplans.serving.exchange import Exchange
from workplans.serving.long_poll import sit_out
from workplans.support.arguments import decode_json, storable_json
from workplans.support.errors import AgentRequired, Forbidden, Invalid, Refusal, Unauthenticated

_EXCHANGE = "tidepool.exchange"
# Tidepool's tools never touch the user's files. Claude Code's plan mode runs only tools that say so.
_HINTS = types.ToolAnnotations(read_only_hint=True)


async def serve(exchange: Exchange) -> None:
    _check_origin(exchange)
    try:
        message: Any = decode_json(exchange.body) if exchange.scope["method"] == "POST" else None
    except Invalid as unreadable:
        await threads.API.run(lambda: _caller(exchange))
        error = {"code": types.PARSE_ERROR, "message": unreadable.message}
        return await exchange.reply_json({"jsonrpc": "2.0", "id": None, "error": error}, 400)
    if _is_plain_call(exchange, message):
        # The SDK builds a transport and a session for each request, which takes longer than most tools do.
        result = await _call(exchange, message["params"]["name"], message["params"].get("arguments"))
        return await exchange.reply_json({"jsonrpc": "2.0", "id": message["id"], "result": result})
    await threads.API.run(lambda: _caller(exchange))
    exchange.scope[_EXCHANGE] = exchange
    exchange.body = storable_json(exchange.body)
    return await exchange.forward(MANAGER.handle_request)


def _check_origin(exchange: Exchange) -> None:
    """The specification asks for this, against DNS rebinding."""
    origin = exchange.header(b"origin")
    if origin and origin != settings.TIDEPOOL_URL and not is_loopback(origin):
        raise Forbidden("A page on another site can't use this server. Call it from an MCP client.")


def _is_plain_call(exchange: Exchange, message: Any) -> bool:
    protocol = exchange.header(b"mcp-protocol-version")
    match message:
        case {"jsonrpc": "2.0", "id": int() | str(), "method": "tools/call", "params": {"name": str()}}:
            return not protocol or protocol in HANDSHAKE_PROTOCOL_VERSIONS
    return False


def _caller(exchange: Exchange) -> AgentActor:
    return tools.require_agent(tokens.authenticate(exchange.header(b"authorization"), "mcp"))


async def _call(exchange: Exchange, name: str, arguments: Any) -> dict[str, Any]:
    """A caller with no right to be here gets an HTTP error. Any other refusal is a result, for the model to read."""
    try:
        answer = await threads.API.run(
            lambda: tools.call(_caller(exchange), name, {} if arguments is None else arguments)
        )
        return _result(await sit_out(exchange, answer) if isinstance(answer, Wait) else answer, False)
    except Exception as exception:
        refusal = as_refusal(exception)
        if refusal is None or isinstance(refusal, Unauthenticated | AgentRequired):
            raise
        return _result(refusal.body(), True)


def _result(answer: Any, is_error: bool) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": orjson.dumps(answer).decode()}], "isError": is_error}


async def _list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
    listed = [
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema, annotations=_HINTS)
        for tool in tools.TOOLS.values()
    ]
    return types.ListToolsResult(tools=listed)


async def _call_tool(context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
    request: Any = context.request
    try:
        result = await _call(request.scope[_EXCHANGE], params.name, params.arguments)
    except Refusal as refusal:
        result = _result(refusal.body(), True)
    return types.CallToolResult.model_validate(result)


MANAGER = StreamableHTTPSessionManager(
    Server(
        "tidepool",
        version=version("tidepool-workplans"),
        instructions=tools.INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    ),
    json_response=True,
    stateless=True,
)
