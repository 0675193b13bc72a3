"""Trains and saves fastText's classifier with its default settings: fasttext_fit.py LABELLED"""

import csv
import os
import sys

import fasttext

with open(sys.argv[1], encoding="utf-8", newline="") as file, open("fit.txt", "w", encoding="utf-8") as lines:
    lines.writelines(f"__label__{row['label']} {row['text'].lower()}\n" for row in csv.DictReader(file))
fasttext.train_supervised("fit.txt", thread=os.cpu_count(), verbose=0).save_model("fit.bin")
