"""An interpreter for --python that starts at once: warm_python.py serve|ask SOCKET [PYTHON'S ARGUMENTS...].

The tests of `tune` start a thousand steps, each of which would spend most of its time importing NumPy and
onnx. The server has them imported, and forks for each step. `ask` hands it a step, and ends as the step does.
"""

import marshal
import os
import socket
import sys

DESCRIPTORS = [0, 1, 2, 3]
LONGEST_REQUEST = 1 << 17


def ask(connection, arguments):
    socket.send_fds(connection, [marshal.dumps((arguments, dict(os.environ), os.getcwd()))], DESCRIPTORS)
    status = int(connection.recv(16))
    if status < 0:
        os.kill(os.getpid(), -status)
    sys.exit(status)


def run_step(request, descriptors, folder):
    import runpy
    import tempfile
    import zipfile
    import zlib

    (_, archive, *arguments), environment, directory = marshal.loads(request)
    for own, given in zip(DESCRIPTORS, descriptors):
        os.dup2(given, own)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    # Unpacked, the driver is compiled only once.
    with open(archive, "rb") as file:
        unpacked = os.path.join(folder, str(zlib.crc32(file.read())))
    if not os.path.exists(unpacked):
        partial = tempfile.mkdtemp(dir=folder)
        zipfile.ZipFile(archive).extractall(partial)
        os.replace(partial, unpacked)
    sys.pycache_prefix, sys.dont_write_bytecode = folder, False
    sys.path[:1] = filter(None, environment["PYTHONPATH"].split(os.pathsep))
    sys.argv = [archive, *arguments]
    runpy.run_path(unpacked, run_name="__main__")


def watch(connection, step):
    """Passes on how the step ends, or kills it if the one who asked is gone."""
    import select
    import signal

    if connection in select.select([connection, os.pidfd_open(step)], [], [])[0]:
        os.kill(step, signal.SIGKILL)
    else:
        connection.send(str(os.waitstatus_to_exitcode(os.waitpid(step, 0)[1])).encode())
    os._exit(0)


def serve(listener, folder):
    import signal

    import onnx.reference.ops
    import onnxruntime  # noqa: F401

    onnx.reference.ops.load_op("", "Relu")  # which registers them all
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener.listen()
    print(flush=True)
    while True:
        with listener.accept()[0] as connection:
            if os.fork():
                continue
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            request, descriptors, _, _ = socket.recv_fds(connection, LONGEST_REQUEST, len(DESCRIPTORS))
            listener.close()
            step = os.fork()
            if step:
                watch(connection, step)
            try:
                run_step(request, descriptors, folder)
            except SystemExit as end:
                os._exit(end.code)


if __name__ == "__main__":
    role, path, *rest = sys.argv[1:]
    own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    if role == "serve":
        own.bind(path)
        serve(own, os.path.dirname(path))
    elif rest[0] == "-u":
        own.connect(path)
        ask(own, rest)
    else:
        os.execv(sys.executable, [sys.executable, *rest])
