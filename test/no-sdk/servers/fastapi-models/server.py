import os
from typing import Any, Optional, Union
from uuid import uuid4

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException, Response
from pydantic import BaseModel

app = FastAPI()
sessions: dict[str, dict] = {}


class JsonRpcRequest(BaseModel):
    jsonrpc: str = "2.0"
    id: Optional[Union[int, str]] = None
    method: str
    params: Optional[dict[str, Any]] = None


class JsonRpcResponse(BaseModel):
    jsonrpc: str = "2.0"
    id: Optional[Union[int, str]] = None
    result: Optional[Any] = None
    error: Optional[dict] = None


def check_token(authorization: Optional[str] = Header(None)):
    if authorization != "Bearer secret":
        raise HTTPException(status_code=401)


@app.post("/mcp", response_model=JsonRpcResponse, response_model_exclude_none=True, dependencies=[Depends(check_token)])
async def mcp(rpc: JsonRpcRequest, response: Response, mcp_session_id: Optional[str] = Header(None)):
    if rpc.method == "initialize":
        new_id = str(uuid4())
        sessions[new_id] = {"client": rpc.params["clientInfo"]}
        response.headers["Mcp-Session-Id"] = new_id
        return JsonRpcResponse(
            id=rpc.id,
            result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "f", "version": "1"}},
        )
    if not mcp_session_id or mcp_session_id not in sessions:
        raise HTTPException(status_code=404, detail="Unknown session")
    if rpc.id is None:
        return Response(status_code=202)
    if rpc.method == "tools/list":
        return JsonRpcResponse(id=rpc.id, result={"tools": [{"name": "who", "inputSchema": {"type": "object"}}]})
    if rpc.method == "tools/call":
        client = sessions[mcp_session_id]["client"]
        return JsonRpcResponse(id=rpc.id, result={"content": [{"type": "text", "text": client["name"]}]})
    return JsonRpcResponse(id=rpc.id, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ["PORT"]), log_level="error")
