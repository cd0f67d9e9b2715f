import json
import re

import parser


def test_info_describes_the_model_and_the_devices(arcbeam, tiny):
    report = json.loads(arcbeam("info", f"--model={tiny}", "--json").out)
    assert report["devices"]["devices"] >= 1
    assert (report["model"]["preset"], report["model"]["beam_size"]) == ("weiss", 4)
    assert report["model"]["dev_scores"] == parser.load(tiny).info["dev_scores"]
    assert re.search(r"preset +accurate", arcbeam("info").out)
    assert arcbeam("info", "--model=nowhere").code == 1
