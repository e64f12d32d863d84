"""The least that a FastAPI route can do."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Body(BaseModel):
    n: int
    alpha: float


@app.post("/empty")
async def empty(body: Body):
    return {}
