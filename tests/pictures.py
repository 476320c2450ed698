"""Simulated pictures, and the ways in which people save them."""

import numpy as np
import pandas as pd
import pydicom
from PIL import Image
from scipy.ndimage import gaussian_filter


def picture(seed=0, grain=2.0, shape=(64, 80)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
    return (125 + 35 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def disc(shape=(64, 80), radius=14, spikes=0.0):
    y, x = np.mgrid[: shape[0], : shape[1]]
    offset = x - shape[1] // 2 + 1j * (y - shape[0] // 2)
    return np.abs(offset) < radius * (1 + spikes * np.cos(7 * np.angle(offset)))


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def save_dicom(path, pixels, colours="MONOCHROME2", bits=None, compression=None, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    file = pydicom.Dataset()
    file.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    file.set_pixel_data(pixels, colours, bits or 8 * pixels.itemsize)
    file.update(tags)
    if compression:
        file.compress(compression)
    file.save_as(path, enforce_file_format=True)
    return path


def slides(folder, n_patients=16, n_each=2, name="P{patient:02}_{view}.png", signal=1.0):
    """Cancers have a finer grain. Each patient's pictures share a grain of their own."""
    grains = np.random.default_rng(0).normal(0.8, 0.05 if signal else 0.4, n_patients)
    for patient, log_grain in enumerate(grains):
        kind = ("benign", "malignant")[patient % 2]
        for view in range(n_each):
            pixels = picture(100 * patient + view, np.exp(log_grain - signal * (patient % 2)))
            save(folder / kind / name.format(patient=patient, view=view), pixels)
    return folder


def lesions(folder, n=30, seed=0):
    """A table of scans with masks. Only a mask's spikes and the age tell cancers apart."""
    generator, rows = np.random.default_rng(seed), []
    for i in range(n):
        is_cancer = i % 2
        save(folder / "scans" / f"s{i}.png", picture(1000 * seed + i))
        outline = disc(radius=generator.uniform(11, 16), spikes=0.4 * is_cancer)
        save(folder / "outlines" / f"s{i}_outline.png", outline)
        rows.append(
            {
                "patient_id": f"W{i:03}",
                "scan": f"scans/s{i}.png",
                "outline": f"outlines/s{i}_outline.png",
                "age": round(generator.normal(50 + 8 * is_cancer, 8), 1),
                "diagnosis": ("benign", "malignant")[is_cancer],
            }
        )
    pd.DataFrame(rows).to_csv(folder / "cases.csv", index=False)
    return folder / "cases.csv"


def tiny_encoder(folder, seed=0):
    """DINOv2's architecture, small and untrained."""
    import torch
    import transformers

    torch.manual_seed(seed)
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=4, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder
