"""torchrun with two processes, listening on 127.0.0.1 alone. By itself it listens everywhere."""

import socket
import sys

from torch.distributed import TCPStore, run

if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    # torchrun shares a store that its own process already has on that port.
    store = TCPStore(
        "127.0.0.1", port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach()
    )
    address = ["--master-addr", "127.0.0.1", "--master-port", str(port)]
    run.main(["--nproc-per-node", "2", *address, *sys.argv[1:]])
