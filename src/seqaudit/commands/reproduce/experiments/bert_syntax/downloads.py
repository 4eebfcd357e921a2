"""Where the agreement sets of Gulordava et al. and of Marvin and Linzen are published."""

from seqaudit.data.downloads import PublicFile

GULORDAVA = PublicFile(
    "generated.tab",
    "https://raw.githubusercontent.com/yoavg/bert-syntax/"
    "a9fa1ac82b47c97590b2ebde6a0c130fde1822eb/generated.tab",
    "da6dd6390965f1292af8ffde649a8f18d39d67eec3c7d7a8dfc8559d35e8081b",
    "Original and nonce items by Gulordava, Bojanowski, Grave, Linzen and Baroni (2018); "
    "CC BY-NC 4.0.",
)

_CLAMS = (
    "https://raw.githubusercontent.com/aaronmueller/clams/"
    "36b5c9a56ecc51d3eedb6c1a85b805085d631c71/en_evalset/"
)
_CREDIT = (
    "Templates by Marvin and Linzen (2018), as released by Mueller, Nicolai, Petrou-Zeniou, "
    "Talmina and Linzen (2020); Apache-2.0."
)
_HASHES = {
    "long_vp_coord": "ec030b7a7b2b6f6b5825d3bf39eb44faa73848c57ae54d39d91ae7962ef8287f",
    "obj_rel_across_anim": "601376f096fb9a218374f9d989f63cc3a06dd90245c7194706a82c8f361bd27e",
    "obj_rel_across_inanim": "19d16c54c6b0d7b1c0b541b2f13b52744b63237c6ee3b874fc679d8e3b47a4fc",
    "obj_rel_no_comp_across_anim": "3785e872e17dcb25d64890b95d8f56a7"
    "fc6b2e8c1e9a0171ac0f3c165e628449",
    "obj_rel_no_comp_across_inanim": "4aacb5bcebdd681f6fb7f7f128bf6754"
    "0e8b121f6e99d012bd4c8b0e2ca21859",
    "obj_rel_no_comp_within_anim": "d4decbae2ac561b5f6ba3b72549da809"
    "bbb4a4fb267a8df1034622f95de24a50",
    "obj_rel_no_comp_within_inanim": "3cf47acb9acb15a97e66c10c2ccdee87"
    "910992cbf22c3297f2e0c8388ac02426",
    "obj_rel_within_anim": "9bdb27a1b7969e9acbe83b29c044c8c7db74d5ace2c4210d1b4a571d555a6c5c",
    "obj_rel_within_inanim": "b2d2a4197603d980c109fdbf9d8191e4ac4ccdebe15f709e35b1ce09127f605f",
    "prep_anim": "0a56a8dfba7d204dacf508f6838597dbcfddb758877a5c4cf2273dff8bffa8e2",
    "prep_inanim": "b6b53a96a07df17481169883d67aa45843274326ba96f68e9261a76c48eeb3bf",
    "reflexive_sent_comp": "843cce2aff3e4afa8d27df2aeb02664e819c59068d3ff5f41fefe8b4b98b2c68",
    "reflexives_across": "4975fcc6db410c5d29062a11d55e16a175aacc0440e1227bbcf8f323a3392cd3",
    "sent_comp": "fe40ebf489aae11c11e1e10bed84d7def00e29a00622c3383bb397931c9c077a",
    "simple_agrmt": "4a791512f6bda00573a722bf610aa5d6a8177a85f92694a6b802862e2e3e28b5",
    "simple_reflexives": "b588aa4e95b9d74e3248b740b92b819edfa40e2a76e8e4823e3de7fe6dc6ebbe",
    "subj_rel": "2f7b8c4353a605ca39bf888aa1c2577cd13edf6ff51a06c9aba6c95825395d89",
    "vp_coord": "44081727786601cdb63ccb183efb31c9c2b02263b6b64740596a04c0053bccb4",
}
MARVIN_LINZEN = tuple(
    PublicFile(f"{name}.txt", f"{_CLAMS}{name}.txt", sha256, _CREDIT)
    for name, sha256 in _HASHES.items()
)
