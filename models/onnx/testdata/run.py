"""Prints what ONNX Runtime makes of the texts on standard input, together and one by one."""

import json
import sys

import onnxruntime

texts = json.load(sys.stdin)
session = onnxruntime.InferenceSession(sys.argv[1])
together, labels = session.run(None, {"text": texts})
alone = [session.run(None, {"text": [text]})[0][0].tolist() for text in texts]
json.dump({"Together": together.tolist(), "Alone": alone, "Labels": labels.tolist()}, sys.stdout)
