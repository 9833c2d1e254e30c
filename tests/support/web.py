"""The tracker's HTTP port."""

import json
import urllib.error
import urllib.request
from urllib.parse import urlsplit


class Page:
    """Asks as the web page does, with the pass of an access file."""

    def __init__(self, cluster, access=None):
        self.link = json.loads(cluster.run("cluster", "web", "--json", access=access).out)["url"]
        self.root, self.secret = self.link.split("#pass=")

    def get(self, path, context=None):
        """Returns the status and the text."""
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        opener.addheaders = [("Authorization", f"Bearer {self.secret}")]
        try:
            with opener.open(self.root + path) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metrics(self):
        lines = [line for line in self.get("metrics")[1].splitlines() if line[0] != "#"]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


def ports_of(cluster, page):
    """gRPC's and HTTP's."""
    address = json.loads(cluster.access.read_text())["address"]
    return int(address.rpartition(":")[2]), urlsplit(page.root).port
