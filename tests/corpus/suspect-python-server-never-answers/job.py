import urllib.request

def fetch(name):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:8471/{name}").read()

print(len(fetch("genome.fa")))
