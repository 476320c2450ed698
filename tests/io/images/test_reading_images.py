"""One picture gives the same pixels however it was saved, and a bad file is named."""

import struct
import zlib

import imagecodecs
import numpy as np
import pandas as pd
import pydicom
import pytest
import tifffile
from pictures import disc, picture, save, save_dicom
from PIL import Image

import tumorlab
from tumorlab import InputError
from tumorlab.io.images.decode import read_header, read_image, read_mask
from tumorlab.io.images.image import Spacing

GREY = picture()
WIDE = GREY.astype(np.uint16) * 257
COLOUR = np.dstack([picture(seed) for seed in range(3)])
ALPHA = picture(9)
WINDOW = {"WindowCenter": 128, "WindowWidth": 256}


def read_pixels(path):
    return read_image(path).array


def turned_with_a_tag(path):
    tags = Image.Exif()
    tags[274] = 6
    save(path, np.rot90(GREY), exif=tags)


def without_preamble(path):
    file = pydicom.dcmread(save_dicom(path, GREY))
    del file.file_meta
    file.preamble = None
    file.save_as(path, implicit_vr=True)


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return [dataset]


def with_a_table(path, name, kind):
    """4,096 entries of 8 bits."""
    entries = np.arange(4096, dtype="<u2") // 16
    table = item()
    table[0].add_new("LUTDescriptor", "US", [4096, 100, 8])
    table[0].add_new("LUTData", kind, entries.tobytes() if kind == "OW" else entries.tolist())
    file = pydicom.dcmread(save_dicom(path, GREY.astype(np.uint16) * 16 + 100))
    file.update({name: table})
    file.save_as(path)


def enhanced(path):
    rescale = item(RescaleSlope=1, RescaleIntercept=-1000)
    save_dicom(
        path,
        GREY.astype(np.uint16) + 1000,
        SharedFunctionalGroupsSequence=item(PixelValueTransformationSequence=rescale),
        PerFrameFunctionalGroupsSequence=item(FrameVOILUTSequence=item(**WINDOW)),
    )


def retagged(path, pixels, *removed, **tags):
    file = pydicom.dcmread(save_dicom(path, pixels))
    for name in removed:
        delattr(file, name)
    file.update(tags)
    file.save_as(path)


def thumbnail_first(path):
    tifffile.imwrite(path, GREY[::4, ::4], subfiletype=1)
    tifffile.imwrite(path, GREY, append=True)


SAVERS = {
    "window-table.dcm": lambda path: with_a_table(path, "VOILUTSequence", "OW"),
    "rescale-table.dcm": lambda path: with_a_table(path, "ModalityLUTSequence", "US"),
    "enhanced.dcm": enhanced,
    "blank-rescale.dcm": lambda path: save_dicom(path, GREY, RescaleSlope="", RescaleIntercept=""),
    "padded.dcm": lambda path: retagged(path, GREY, PixelData=GREY.tobytes() + bytes(8)),
    "32-bit.dcm": lambda path: retagged(
        path, WIDE, PixelData=WIDE.astype("<u4").tobytes(), BitsAllocated=32, BitsStored=32
    ),
    "float.dcm": lambda path: retagged(
        path,
        GREY,
        "PixelData",
        "BitsStored",
        FloatPixelData=(GREY / 255).astype("<f4").tobytes(),
        BitsAllocated=32,
    ),
    "thumbnail-first.tif": thumbnail_first,
    "bare-pgm": lambda path: path.write_bytes(b"P5 80 64 255\n" + GREY.tobytes()),
    "a.PNG": lambda path: save(path, GREY),
    "a.bmp": lambda path: save(path, GREY),
    "a.pgm": lambda path: save(path, GREY),
    "wide.pgm": lambda path: path.write_bytes(b"P5 80 64 65535\n" + WIDE.astype(">u2").tobytes()),
    "ten-bit.pgm": lambda path: path.write_bytes(
        b"P5 80 64 1020\n" + (GREY.astype(int) * 4).astype(">u2").tobytes()
    ),
    "wide.png": lambda path: save(path, WIDE),
    "unscaled.png": lambda path: save(path, GREY.astype(np.uint16)),
    "la.png": lambda path: save(path, np.dstack([GREY, ALPHA])),
    "rgb.png": lambda path: save(path, np.dstack([GREY] * 3)),
    "rgba.png": lambda path: save(path, np.dstack([GREY] * 3 + [ALPHA])),
    "wide-la.png": lambda path: path.write_bytes(
        imagecodecs.png_encode(np.dstack([WIDE, WIDE // 2]))
    ),
    "palette.png": lambda path: Image.fromarray(GREY).convert("P").save(path),
    "no-suffix": lambda path: save(path, GREY, format="PNG"),
    "misnamed.jpg": lambda path: save(path, GREY, format="PNG"),
    "turned.png": turned_with_a_tag,
    "turned.tif": lambda path: tifffile.imwrite(path, np.rot90(GREY), extratags=[(274, 3, 1, 6)]),
    "lzw.tif": lambda path: tifffile.imwrite(path, WIDE, compression="lzw", byteorder=">"),
    "float.tiff": lambda path: tifffile.imwrite(path, (GREY / 255).astype(np.float32)),
    "double.tiff": lambda path: tifffile.imwrite(path, GREY / 255),
    "float-255.tiff": lambda path: tifffile.imwrite(path, GREY.astype(np.float32)),
    "white-is-zero.tif": lambda path: tifffile.imwrite(path, ~WIDE, photometric="miniswhite"),
    "a.dcm": lambda path: save_dicom(path, GREY),
    "1.2.840.5": lambda path: save_dicom(path, WIDE),
    "bare": without_preamble,
    "rle.dcm": lambda path: save_dicom(path, GREY, compression=pydicom.uid.RLELossless),
    "j2k.dcm": lambda path: save_dicom(path, WIDE, compression=pydicom.uid.JPEG2000Lossless),
    "rgb.dcm": lambda path: save_dicom(path, np.dstack([GREY] * 3), "RGB"),
    "inverted.dcm": lambda path: save_dicom(path, ~WIDE, "MONOCHROME1"),
    "rescaled.dcm": lambda path: save_dicom(
        path, GREY.astype(np.int16) * 2 - 600, RescaleSlope=0.5, RescaleIntercept=300, **WINDOW
    ),
    "inverted-rescaled.dcm": lambda path: save_dicom(
        path,
        1279 - GREY.astype(np.uint16),
        "MONOCHROME1",
        12,
        RescaleSlope=1,
        RescaleIntercept=-1024,
        PresentationLUTShape="INVERSE",
        WindowCenter=[128, 40],
        WindowWidth=[256, 10],
    ),
}


def test_the_same_picture_gives_the_same_features_however_it_was_saved(tmp_path):
    for name, write in SAVERS.items():
        write(tmp_path / name)
        np.testing.assert_array_equal(read_pixels(tmp_path / name), WIDE, name)
    table = tumorlab.features(tmp_path)
    assert sorted(table.file) == sorted(SAVERS)
    assert len(table.drop(columns="file").drop_duplicates()) == 1


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_tiff_is_turned_as_pillow_turns_it(tmp_path, turn):
    tifffile.imwrite(tmp_path / "a.tif", GREY, extratags=[(274, 3, 1, turn)])
    tags = Image.Exif()
    tags[274] = turn
    expected = read_pixels(save(tmp_path / "a.png", GREY, exif=tags))
    np.testing.assert_array_equal(read_pixels(tmp_path / "a.tif"), expected)


def from_imagej(path, unit, **options):
    tifffile.imwrite(path, GREY, imagej=True, resolution=(4, 2), metadata={"unit": unit}, **options)


@pytest.mark.parametrize(
    ("write", "spacing"),
    [
        (lambda p: save_dicom(p, GREY, PixelSpacing=[0.5, 0.25]), Spacing((0.5, 0.25), "mm")),
        (lambda p: save_dicom(p, GREY, ImagerPixelSpacing=[2, 1]), Spacing((2, 1), "mm")),
        (
            lambda p: save_dicom(p, COLOUR, "RGB", PixelSpacing=[1, 3], ImagerPixelSpacing=[2, 4]),
            Spacing((1, 3), "mm"),
        ),
        (lambda p: save_dicom(p, GREY), None),
        (lambda p: save_dicom(p, GREY, PixelSpacing=[0, 0]), None),
        (lambda p: save_dicom(p, GREY, PixelSpacing=""), None),
        (lambda p: save_dicom(p, GREY, PixelSpacing=0.5), None),
        (lambda p: from_imagej(p, "micron"), Spacing((0.5, 0.25), "µm")),
        (lambda p: from_imagej(p, r"\u00B5m"), Spacing((0.5, 0.25), "µm")),
        (lambda p: from_imagej(p, "inch"), None),
        (lambda p: from_imagej(p, "micron", extratags=[(274, 3, 1, 3)]), None),
        (lambda p: tifffile.imwrite(p, GREY, resolution=(300, 300), resolutionunit="inch"), None),
        (lambda p: save(p, GREY, format="PNG", dpi=(96, 96)), None),
    ],
)
def test_spacing_is_known_only_where_the_file_measured_it(tmp_path, write, spacing):
    write(tmp_path / "a")
    for read in (read_header, read_image, read_mask):
        assert read(tmp_path / "a").spacing == spacing
    assert read_header(tmp_path / "a").shape == read_image(tmp_path / "a").shape == (64, 80)


def test_colour_keeps_its_order_and_its_depth(tmp_path):
    deep = COLOUR.astype(np.uint16) * 16
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite(tmp_path / "b.tif", np.moveaxis(deep, 2, 0), photometric="rgb", planarconfig=2)
    for name in ("a.png", "b.tif"):
        np.testing.assert_array_equal(read_pixels(tmp_path / name), deep)
    for path in (save(tmp_path / "c.bmp", COLOUR), save_dicom(tmp_path / "d", COLOUR, "RGB")):
        np.testing.assert_array_equal(read_pixels(path), COLOUR.astype(np.uint16) * 257)


@pytest.mark.parametrize("shape", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_a_window_is_pydicoms(tmp_path, shape):
    path = save_dicom(tmp_path / "a", WIDE, WindowCenter=3e4, WindowWidth=2e4, VOILUTFunction=shape)
    expected = pydicom.pixels.apply_windowing(WIDE, pydicom.dcmread(path))
    np.testing.assert_allclose(read_pixels(path), expected, atol=1)


@pytest.mark.parametrize("syntax", ["JPEGExtended12Bit", "JPEGLSLossless"])
def test_twelve_bit_jpeg_in_dicom_is_read_whole_or_refused(tmp_path, syntax):
    def read(frame, **tags):
        file = pydicom.dcmread(save_dicom(tmp_path / "a", deep, bits=12))
        file.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
        file.update({"PixelData": pydicom.encaps.encapsulate([frame]), **tags})
        file.save_as(tmp_path / "a")
        return read_pixels(tmp_path / "a")

    deep = GREY.astype(np.uint16) * 16
    frame = bytes(imagecodecs.jpegls_encode(deep))
    if syntax == "JPEGExtended12Bit":
        frame = imagecodecs.jpeg8_encode(deep, level=100, bitspersample=12)
    np.testing.assert_allclose(read(frame) / 65535, deep / 4095, atol=0.002)
    for n_bytes, n_rows in ((900, 64), (None, 50), (None, 90)):
        with pytest.raises(InputError, match="could not be read"):
            read(frame[:n_bytes], Rows=n_rows)


@pytest.mark.posix
def test_output_never_replaces_an_image_and_keeps_a_files_privacy(tmp_path):
    image, out = save(tmp_path / "in" / "a.png", GREY), tmp_path / "f.csv"
    with pytest.raises(InputError, match="replace an image"):
        tumorlab.features(image.parent, out=image, overwrite=True)
    out.touch(0o600)
    tumorlab.features(image.parent, out=out, overwrite=True)
    assert out.stat().st_mode & 0o777 == 0o600


def test_texture_does_not_depend_on_how_much_of_the_range_is_used(tmp_path):
    save(tmp_path / "eight.png", GREY)
    save(tmp_path / "twelve.png", GREY.astype(np.uint16) * 16)
    texture = tumorlab.features(tmp_path).filter(regex="^texture_(?!pattern)")
    np.testing.assert_allclose(texture.iloc[0], texture.iloc[1], rtol=0.01, atol=1e-3)


def test_extreme_and_flat_pictures_give_finite_features(tmp_path, caplog):
    spike = np.zeros((8, 8), np.uint16)
    spike[3, 3] = 65535
    save(tmp_path / "spike.png", spike)
    save(tmp_path / "flat.png", np.full((16, 16), 7, np.uint8))
    save(tmp_path / "strip.png", picture(shape=(2, 3000)))
    assert np.isfinite(tumorlab.features(tmp_path).drop(columns="file")).all(axis=None)
    assert "'flat.png': the image is flat" in caplog.text


def test_the_four_real_dicom_files_give_features(shared):
    table = tumorlab.features(shared / "images" / "dicom")
    assert len(table) == 4
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert (table.texture_contrast_x1 > 0).all()


def huge_png(path, side):
    """Only the header says that it is large."""
    content = bytearray(save(path, GREY).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)


def cut_short(path):
    path.write_bytes(save(path, GREY).read_bytes()[:-400])


def cut_jpeg_tiff(path):
    tifffile.imwrite(path, GREY, compression="jpeg")
    path.write_bytes(path.read_bytes()[:-400])


def two_sizes(path):
    for pixels in (GREY, GREY[4:]):
        tifffile.imwrite(path, pixels, append=True)


def empty_among_its_like(path):
    save_dicom(path.with_name("IM001"), GREY)
    path.touch()


@pytest.mark.parametrize(
    ("name", "write", "says"),
    [
        ("text.png", lambda path: path.write_text("hello"), "could not be read"),
        ("empty.jpg", lambda path: path.touch(), "could not be read"),
        ("short.png", cut_short, "could not be read"),
        ("short.jpg", cut_short, "could not be read"),
        ("nan.tif", lambda path: tifffile.imwrite(path, GREY * np.nan), "NaN"),
        ("large.png", lambda path: huge_png(path, 10_000), "limit of 64,000,000"),
        ("huge.png", lambda path: huge_png(path, 100_000), "limit of 64,000,000"),
        ("stack.tif", lambda path: tifffile.imwrite(path, np.array([GREY] * 6)), "6 frames"),
        ("film.dcm", lambda path: save_dicom(path, np.array([GREY] * 5)), "5 frames"),
        ("short.tif", cut_jpeg_tiff, "cut off"),
        ("pages.tif", two_sizes, "2 frames"),
        ("untold.dcm", lambda p: retagged(p, np.array([GREY] * 3), "NumberOfFrames"), "frames"),
        ("IM002", empty_among_its_like, "could not be read"),
        ("brain.nii.gz", lambda path: path.write_bytes(b"\x1f\x8b"), "volume"),
        ("biopsy.svs", lambda path: tifffile.imwrite(path, GREY), "whole slide"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, name, write, says):
    save(tmp_path / "good.png", GREY)
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}.*{says}") as refused:
        tumorlab.features(tmp_path)
    assert refused.value.kind == ("limit" if "limit" in says else "unreadable_file")
    assert says.startswith("limit") or refused.value.values == (str(tmp_path / name),)


def test_masks_and_other_files_are_not_cases(tmp_path):
    real = ["a.png", "a_tumor.png", "b (1).png", "c.png", "GT_07.png"]
    for seed, name in enumerate(real):
        save(tmp_path / name, picture(seed))
    for name in ("b (1)_mask.png", "c_tumor.png", "c_other2.png", "masks/a.png", "labels/c.png"):
        save(tmp_path / name, disc())
    save(tmp_path / "a-seg.jpg", disc(radius=25) * np.uint8(255), quality=95)
    for name in ("notes.txt", "._a.png", "Thumbs.db", "__MACOSX/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not a picture")
    assert sorted(tumorlab.features(tmp_path).file) == sorted(real)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{}.png", "truth/{}.png"),
        ("W{}_scan.png", "W{}_lesion.png"),
        ("benign/{}.png", "drawn/benign/tumorMask{}.bmp"),
        ("images and masks/{}.png", "images and masks/{}_mask.png"),
    ],
)
def test_masks_under_any_name_are_set_aside_aloud(tmp_path, image, mask, caplog):
    real = [image.format(n) for n in range(3)] + ["cover.png"]
    for n, name in enumerate(real):
        save(tmp_path / name, picture(n))
    for n in range(3):
        save(tmp_path / mask.format(n), disc(radius=9 + n))
    assert sorted(tumorlab.features(tmp_path).file) == sorted(real)
    assert "3 masks" in caplog.text
    assert mask.format(0) in caplog.text


def test_a_dicom_report_beside_the_pictures_is_no_case(tmp_path, caplog):
    save_dicom(tmp_path / "IM1", GREY)
    report = item(SOPClassUID=pydicom.uid.BasicTextSRStorage, SOPInstanceUID="1.2")[0]
    report.save_as(tmp_path / "IM2", implicit_vr=True, enforce_file_format=True)
    assert list(tumorlab.features(tmp_path).file) == ["IM1"]
    assert "'IM2'" in caplog.text


def coloured_labels(path, inside):
    image = Image.fromarray(inside * np.uint8(1)).convert("P")
    image.putpalette([68, 1, 84, 253, 231, 37])
    image.save(path, format="PNG")


def drawn_in_alpha(path, inside, ink):
    save(path, np.dstack([np.full_like(COLOUR, ink), inside * np.uint8(255)]), format="PNG")


@pytest.mark.parametrize(
    "write",
    [
        tifffile.imwrite,
        lambda path, inside: save_dicom(path, inside.astype(np.int16)),
        lambda path, inside: save_dicom(path, inside * np.uint8(1), "MONOCHROME1"),
        lambda path, inside: save(path, inside * np.uint8(255), format="JPEG", quality=90),
        lambda path, inside: drawn_in_alpha(path, inside, 0),
        lambda path, inside: drawn_in_alpha(path, inside, 255),
        coloured_labels,
    ],
)
def test_a_mask_is_its_stored_labels_however_it_is_shown(tmp_path, write):
    write(tmp_path / "mask", disc())
    table = tumorlab.features(save(tmp_path / "a.png", GREY), mask=str(tmp_path / "mask"))
    assert np.exp(table.shape_log_area[0]) == pytest.approx(disc().sum())


def test_an_image_is_not_its_own_mask(tmp_path):
    frame = pd.DataFrame({"scan": [save(tmp_path / "a.png", GREY).name], "roi": "a.png"})
    with pytest.raises(InputError, match="its own mask"):
        tumorlab.features(frame, image="scan", mask="roi", within=tmp_path)


def masked(tmp_path, *masks):
    save(tmp_path / "scan.png", GREY)
    names = [save(tmp_path / f"m{i}.png", mask).name for i, mask in enumerate(masks)]
    pd.DataFrame({"scan": "scan.png", "roi": names}).to_csv(tmp_path / "t.csv", index=False)
    return tumorlab.features(tmp_path / "t.csv", image="scan", mask="roi")


def test_any_value_but_zero_is_inside_a_mask(tmp_path, caplog):
    inside = disc()
    red = np.dstack([inside * np.uint8(255), *np.zeros((2, 64, 80), np.uint8)])
    table = masked(tmp_path, inside, inside * np.uint8(1), inside * np.uint8(255), red)
    assert len(table.drop_duplicates()) == 1
    assert np.exp(table.shape_log_area[0]) == pytest.approx(inside.sum())
    assert table.intensity_grey_mean[0] == pytest.approx(GREY[inside].mean() / 255)
    assert not caplog.text
    assert masked(tmp_path, inside + disc(radius=5) * np.uint8(1)).equals(table[:1])
    assert "several values" in caplog.text


def test_a_mask_of_another_size_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"m0.png is 80x63.*scan.png is 80x64"):
        masked(tmp_path, disc()[1:])


@pytest.mark.parametrize("pixels", [np.s_[:0], np.s_[5, 5], np.s_[::4, ::4]])
def test_a_mask_too_small_to_measure_is_named(tmp_path, pixels):
    mask = np.zeros((64, 80), bool)
    mask[pixels] = True
    with pytest.raises(InputError, match=r"m0.png is too small"):
        masked(tmp_path, mask)


@pytest.mark.parametrize("pixels", [np.s_[:2, :2], np.s_[9, :], np.s_[:, :], np.s_[::3, 5:9]])
def test_an_odd_mask_gives_the_same_finite_features_as_any(tmp_path, pixels):
    mask = np.zeros((64, 80), bool)
    mask[pixels] = True
    assert np.isfinite(masked(tmp_path, mask, disc()).drop(columns="file")).all(axis=None)


def test_a_region_is_a_disc_from_the_top_left(tmp_path):
    grey = np.full((64, 80), 10, np.uint8)
    grey[5:26, 50:71] = 200
    path = save(tmp_path / "a.png", grey)
    frame = pd.DataFrame({"scan": [str(path)], "cx": [60], "cy": [15], "r": [9]})
    table = tumorlab.features(frame, image="scan", region="cx,cy,r")
    assert table.intensity_grey_mean[0] == pytest.approx(200 / 255)
    with pytest.raises(InputError, match="outside"):
        tumorlab.features(frame.assign(cy=90), image="scan", region="cx,cy,r")


@pytest.mark.parametrize("cell", ["Scans/A.png", r"Scans\A.png", "scans/a.PNG", "Scans/A", "A.png"])
def test_a_path_is_found_from_the_tables_folder_as_people_write_it(tmp_path, cell):
    save(tmp_path / "Scans" / "A.png", GREY)
    pd.DataFrame({"scan": [cell], "age": [50]}).to_csv(tmp_path / "t.csv", index=False)
    table = tumorlab.features(tmp_path / "t.csv", image="scan")
    assert table.file[0] == cell
    assert table.intensity_grey_mean[0] == pytest.approx(GREY.mean() / 255)


def test_an_absent_or_ambiguous_file_is_named(tmp_path):
    for folder in "xy":
        save(tmp_path / folder / "a.png", GREY)
    for cell, says, kind in (
        ("b.png", "cannot be found: 'b.png'", "missing_file"),
        ("a.png", "could be", "ambiguous"),
    ):
        with pytest.raises(InputError, match=says) as refused:
            tumorlab.features(pd.DataFrame({"scan": [cell]}), image="scan", within=tmp_path)
        assert (refused.value.kind, refused.value.values) == (kind, (cell,))


def test_a_mask_without_an_image_offers_the_columns():
    with pytest.raises(InputError) as refused:
        tumorlab.features(pd.DataFrame({"scan": ["a"], "roi": ["b"]}), mask="roi")
    assert {each.name: each.choices for each in refused.value.options}["image"] == ("scan", "roi")


@pytest.mark.posix
def test_within_keeps_paths_inside_a_folder(tmp_path):
    outside = save(tmp_path / "private.png", GREY)
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload" / "link.png").symlink_to(outside)
    for cell in (str(outside), "../private.png", r"..\PRIVATE", "link.png"):
        with pytest.raises(InputError, match="outside"):
            tumorlab.features(pd.DataFrame({"s": [cell]}), image="s", within=tmp_path / "upload")
