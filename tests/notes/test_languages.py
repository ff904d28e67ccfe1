"""Detecting a language, and the interface in all nine."""

import pytest

from earmark.memory import Memory
from earmark.options import LANGUAGES
from earmark.text.languages import NAMES, detect_language, system_language
from support.notes import TIDY

PROMPTS = {
    "en": "The upload test fails when two workers run at the same time. "
    "Can you find out why, and fix it without a retry?",
    "es": "La prueba de subida falla cuando hay dos procesos a la vez. "
    "¿Puedes ver por qué y arreglarlo sin añadir reintentos?",
    "fr": "Le test d'envoi échoue quand deux processus tournent en même temps. "
    "Peux-tu trouver pourquoi et le corriger sans boucle ?",
    "de": "Der Upload-Test schlägt fehl, wenn zwei Worker gleichzeitig laufen. "
    "Kannst du herausfinden, warum, und das beheben?",
    "it": "Il test di caricamento fallisce quando ci sono due processi insieme. "
    "Puoi capire perché e correggerlo senza riprovare?",
    "pt": "O teste de envio falha quando há dois processos ao mesmo tempo. "
    "Você pode descobrir por que e corrigir sem novas tentativas?",
    "ja": "二つの worker を同時に動かすと upload のテストが失敗します。"
    "原因を調べて、再試行を追加せずに修正してください。",
    "zh": "两个 worker 同时运行的时候，upload 测试就会失败。"
    "请你找出原因，并且在不增加重试的情况下把它修好，谢谢。",
    "ru": "Тест upload падает, когда два worker работают одновременно. "
    "Можешь выяснить почему и исправить без повторных попыток?",
}
CODE = (
    "\n```py\n" + "for item in items: assert item is not None and item in the_list  # as it is\n" * 20 + "```"
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_is_told_even_beside_code(language):
    assert detect_language(PROMPTS[language]) == language
    assert detect_language(PROMPTS[language] + CODE + " see src/the/to/of.py") == language


def test_japanese_that_is_mostly_kanji_and_chinese_that_quotes_kana():
    assert (
        detect_language(
            "本番環境の設定変更後、認証機能の動作確認と負荷試験を実施し、結果を報告書に記載して下さい。" * 2
        )
        == "ja"
    )
    assert detect_language(PROMPTS["zh"] * 2 + "项目叫さくら") == "zh"


@pytest.mark.parametrize("text", ["ok", "sí, gracias", "好的", "yes do it", CODE, "0123456789 " * 20, ""])
def test_too_little_prose_decides_nothing(text):
    assert detect_language(text) is None


def test_detection_is_stored_and_a_short_prompt_does_not_flip_it(notes, tidy):
    notes.adapt_language(PROMPTS["ja"])
    notes.adapt_language("ok")
    assert "\nlanguage: ja\n" in tidy.read_text()
    assert notes.language_advice() == "Write project notes in Japanese."


def test_an_explicit_choice_wins(memory, notes, tidy):
    memory.configure("language", "DE")
    notes.adapt_language(PROMPTS["fr"])
    assert notes.language() == "de" and "\nlanguage: de\n" in tidy.read_text()


def test_the_locale_serves_until_there_is_something_better(notes, file, monkeypatch):
    assert [system_language({"LANG": tag}) for tag in ("pt_BR.UTF-8", "C", "fry_NL", "sv_SE")] == [
        "pt",
        *["en"] * 3,
    ]
    monkeypatch.setenv("LC_MESSAGES", "it_IT.UTF-8")
    assert (notes.language(), notes.language_advice()) == ("it", "")
    file.write_text(TIDY)
    assert notes.language() == "en"


def test_a_new_file_has_a_title_and_notice_in_each_language_but_english_headings(home):
    starts = set()
    for language in LANGUAGES:
        (home / language).mkdir()
        with Memory(home / language) as memory:
            memory.configure("language", language)
            memory.notes.add_decision("x")
            assert [item.kind for item in memory.notes.items()] == ["decision"]
        start, heading, _ = (
            (home / language / "pi.md").read_text().split("---\n")[2].partition("## 📋 Project Scope")
        )
        assert heading
        starts.update(start.split("\n"))
    assert len(starts - {""}) == 3 * len(NAMES)
