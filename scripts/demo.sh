#!/usr/bin/env bash
# Trains both papers' models, then checks two signatures with the shipped one. All data is synthetic.
source "$(dirname "$0")/setup.sh" ""
python train.py model=mlp
python train.py model=rules3ext

mkdir -p outputs
demo=$(mktemp -d outputs/demo-XXXX)
python scripts/make_samples.py "$demo"
sigtorch enroll "$demo/bank.db" alice "$demo"/card-*.png
# The forgery makes verify end with status 1.
sigtorch verify "$demo/bank.db" alice "$demo/genuine.png" "$demo/forged.png" \
    --report "$demo/report.html" || [ $? -eq 1 ]
echo "Open $demo/report.html, or run: .venv/bin/tensorboard --logdir outputs"
