"""Calls a harness with OpenAI's own package, at its default settings, and prints what came of it as JSON.

The arguments are the name of a function below and a prompt. OPENAI_BASE_URL and OPENAI_API_KEY say where and as whom.
"""

import json
import sys

import openai
import pydantic

client = openai.OpenAI()


class Verdict(pydantic.BaseModel):
    healthy: bool
    reasons: list[str]


def ask(prompt):
    return {"model": "oharness", "messages": [{"role": "user", "content": prompt}]}


def summary(completion):
    choice = completion.choices[0]
    return {"text": choice.message.content, "finish": choice.finish_reason, "tokens": completion.usage.total_tokens}


def plain(prompt):
    messages = [
        {"role": "system", "content": "Speak like a sailor."},
        {"role": "user", "content": "My name is Ann."},
        {"role": "assistant", "content": "Ahoy, Ann."},
        {"role": "user", "content": [{"type": "text", "text": prompt}]},
    ]
    model = client.models.retrieve(client.models.list().data[0].id)
    return summary(client.chat.completions.create(model=model.id, messages=messages, temperature=0.2, max_tokens=1))


def streamed(prompt):
    with client.chat.completions.stream(**ask(prompt), stream_options={"include_usage": True}) as stream:
        return summary(stream.get_final_completion())


def parsed(prompt):
    completion = client.chat.completions.parse(**ask(prompt), response_format=Verdict)
    return {"text": repr(completion.choices[0].message.parsed)}


def in_session(prompt):
    return summary(client.chat.completions.create(**ask(prompt), extra_headers={"Oharness-Session": "notes"}))


try:
    result = globals()[sys.argv[1]](sys.argv[2])
except openai.APIError as error:
    result = {"error": type(error).__name__, "code": error.code, "text": error.message}
json.dump(result, sys.stdout)
