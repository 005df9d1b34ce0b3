import pytest

from mtrain.copying.literals import CODE, NUMBER, number_value


@pytest.mark.parametrize(
    "code", ["X200", "GitHub", "iPhone", "mp3", "IPv6", "F-16", "v1.2", "4K60"]
)
def test_a_code_is_found_whole_also_in_chinese(code):
    assert CODE.findall(f"Buy ({code}).") == CODE.findall(f"购买{code}吧") == [code]


def test_a_number_with_an_ending_is_no_code():
    text = "1st 1990s 5km 10er 10h30 NASA Paris 제1 ב2019 第3个"
    assert not CODE.search(text)
    assert NUMBER.findall(text) == ["1", "1990", "5", "10", "10", "30", "1", "2019", "3"]


@pytest.mark.parametrize("number", ["1,250.5", "1.250,5", "1 250,50", "1'250.5", "١٬٢٥٠٫٥"])
def test_local_formats_have_one_value(number):
    assert NUMBER.findall(f"It is {number}.") == [number] and number_value(number) == 1250.5
