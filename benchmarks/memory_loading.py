"""A part of `conversation`: prints the ms that loading takes at 100 and at 100,000 messages."""

import json
import statistics
import time

import django

# Both fit into 100 messages, so that the same is loaded from either history.
WINDOWS = {"sliding_messages": 20, "sliding_tokens": 8000}


def conversation_of(count):
    from runs.models import Conversation, Memory
    from workspaces.models import Workspace

    conversation = Conversation.objects.create(workspace=Workspace.objects.get(), key=str(count))
    messages = (Memory(conversation=conversation, text="word " * 100) for _ in range(count))
    Memory.objects.bulk_create(messages, batch_size=5000)
    return conversation


def milliseconds(conversation, kind):
    from runs.models import Run
    from runs.models.settings import Settings
    from runs.modes import memory

    settings = Settings(memory_type=kind, memory_window=WINDOWS[kind])
    run = Run(conversation=conversation, settings=settings)
    start = time.perf_counter()
    assert memory.load(run)
    return (time.perf_counter() - start) * 1000


def medians(conversations, kind):
    rounds = [[milliseconds(one, kind) for one in conversations] for _ in range(200)]
    return list(map(statistics.median, zip(*rounds, strict=True)))


if __name__ == "__main__":
    django.setup()
    conversations = [conversation_of(100), conversation_of(100_000)]
    print(json.dumps({kind: medians(conversations, kind) for kind in WINDOWS}))
