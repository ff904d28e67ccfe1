import pytest

from earmark.context.intent import read_intent

RESUMING = [
    "Where were we?",
    "ok, where did we leave off yesterday",
    "Let's pick up where we left off.",
    "remind me what we were working on",
    "resume",
    "What did we do in the last session?",
    "I don't remember where we were",
    "I forget where we left off",
    "Where did you leave off?",
    "what were you working on?",
    "read the handoff",
    "remind me what we did yesterday",
    "summarize the last session",
    "Hi, remind me where we left off on this project?",
    "¿qué hicimos ayer?",
    "Was haben wir gestern gemacht?",
    "continue the auth refactor from yesterday",
    "Where were we? Fixing the auth flow, right?",
    "where was I going with the auth refactor?",
    "¿Dónde nos quedamos?",
    "donde estabamos",
    "Où en étions-nous ?",
    "Wo waren wir stehen geblieben?",
    "Dove eravamo rimasti?",
    "Onde paramos?",
    "На чём мы остановились?",
    "前回の続きをお願いします",
    "どこまでやりましたか？",
    "我们上次做到哪里了？",
    "继续昨天的工作",
]
NOT_RESUMING = [
    "make the download resume where it left off",
    "proofread my resume",
    "the loop should continue after an error",
    "the job must continue from yesterday's checkpoint",
    "restore the previous session cookie",
    "where were the logs written?",
    "don't continue from yesterday",
    "where were we importing lodash from?",
    "what did the deploy log say yesterday?",
    "don't read the handoff",
    "where did you leave the temp file?",
    "what were you doing in auth.py? revert it",
    "thanks for yesterday",
    "thanks",
]
GOING_ON = [
    "continue",
    "ok, let's keep going",
    "what's next?",
    "Continuemos",
    "Mach weiter",
    "Продолжим",
    "继续",
]


@pytest.mark.parametrize("prompt", RESUMING)
def test_a_request_for_earlier_work_counts_at_any_time(prompt):
    assert read_intent(prompt, is_opening=False).resume == "yes"


@pytest.mark.parametrize("prompt", NOT_RESUMING)
def test_the_same_words_in_another_sense_do_not(prompt):
    assert read_intent(prompt, is_opening=True).resume == "no"


@pytest.mark.parametrize("prompt", GOING_ON)
def test_go_on_resumes_only_when_the_conversation_has_nothing_to_go_on_with(prompt):
    assert read_intent(prompt, is_opening=True) == ("yes", "")
    assert read_intent(prompt, is_opening=False) == ("no", "")


@pytest.mark.parametrize(
    "prompt",
    ["thanks!", "Thank you so much", "ok go ahead", "👍", "", "merci beaucoup", "ありがとう", "谢谢"],
)
def test_small_talk_has_no_subject(prompt):
    assert read_intent(prompt, is_opening=True) == ("no", "")


@pytest.mark.parametrize("prompt", [text for text in RESUMING if "auth" not in text])
def test_a_bare_request_to_resume_has_no_subject(prompt):
    assert read_intent(prompt, is_opening=True).subject == ""


def test_a_word_that_may_pad_a_request_to_resume_is_a_subject_elsewhere():
    assert read_intent("how does recall work?", is_opening=True) == ("no", "how does recall work?")
