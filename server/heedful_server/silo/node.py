"""A stock SuperNode that only ever runs the ClientApp installed here.

Left to itself, a SuperNode runs whatever code the coordinator sends, which could read the silo's
file or skip its ledger. Flower's `--isolation process` hands that job to another program: this.
It uses Flower's private runtime client, which the tests hold to the pinned version.
"""

import logging
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing

from flwr.app import Error, Message
from flwr.common.constant import SubStatus
from flwr.proto.runtime_pb2 import AcquireTaskRequest
from flwr.supercore.constant import TaskType
from flwr.supercore.heartbeat import HeartbeatSender, make_task_heartbeat_fn_http
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor
from flwr.supercore.retry import make_simple_http_retry_invoker
from flwr.supercore.runtime import RuntimeHttpClient
from flwr.supernode.cli import flower_supernode
from flwr.supernode.runtime.run_clientapp import pull_task_input, push_message, push_task_output

from heedful_server.silo import client
from heedful_server.silo.settings import Silo

log = logging.getLogger("flwr")


def join(silo: Silo, arguments: Sequence[str]) -> None:
    """Serve until stopped. The file is read before connecting, so its faults stay here."""
    log.propagate = False  # Opacus gives the root logger a handler, which would repeat each line
    spent = silo.open().spent()
    _, messages, chats = client.prepare(silo)
    counts = [sum(len(group.labels) for group in groups) for groups in (messages, chats)]
    log.info("%d messages and %d conversations; ε = %.2f of %g", *counts, spent, silo.epsilon)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    threading.Thread(target=_serve, args=(silo, f"127.0.0.1:{port}"), daemon=True).start()
    own = ["--isolation", "process", "--host", "127.0.0.1", "--port", port]
    sys.argv = ["flower-supernode", *arguments, *own]
    flower_supernode()


def _serve(silo: Silo, address: str) -> None:
    node = _connect(address)
    while True:
        time.sleep(0.5)
        try:
            task = node.AcquireTask(AcquireTaskRequest(supported_task_types=[TaskType.CLIENT_APP]))
            if task.token:
                with closing(_connect(address, RuntimeTokenHttpInterceptor(task.token))) as runtime:
                    _answer(silo, runtime)
        except Exception:
            log.exception("Could not answer a message")


def _answer(silo: Silo, runtime: RuntimeHttpClient) -> None:
    heartbeat = HeartbeatSender(make_task_heartbeat_fn_http(runtime))
    heartbeat.start()
    try:
        message, context, _, _ = pull_task_input(runtime)  # the coordinator's code is dropped here
        context.node_config = silo.model_dump(mode="json", exclude_none=True)
        if message.metadata.message_type == "train":
            reply = client.app(message, context)
        else:
            reply = Message(Error(0, "a heedful silo only trains"), reply_to=message)
        push_message(runtime, reply, context)
        push_task_output(runtime, context, SubStatus.COMPLETED, "")
    finally:
        heartbeat.stop()


def _connect(address: str, *interceptors: RuntimeTokenHttpInterceptor) -> RuntimeHttpClient:
    return RuntimeHttpClient.from_server_address(
        server_address=address,
        insecure=True,
        root_certificates=None,
        interceptors=interceptors,
        retry_invoker=make_simple_http_retry_invoker(),
    )
