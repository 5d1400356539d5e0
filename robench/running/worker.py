"""What a worker process runs first. It imports nothing heavy."""

import gc
import os
import signal
import threading
import time


def start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(200_000)  # or it scans torch's objects again and again while importing them
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    process = psutil.Process(parent)
    while process.is_running() and os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
