"""The words that the reader knows. They decide only where the plan's structure is not enough.

In each list a word matches whole, `*` stands for any ending and `_` for a space. Chinese, Japanese and
Korean words match anywhere.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    spaced: list[str] = []
    unspaced: list[str] = []
    for word in words.split():
        pattern = re.escape(word).replace(r"\*", r"\w*").replace("_", "[ _-]")
        (unspaced if word[0] >= "\u2e80" else spaced).append(pattern)
    choices = [rf"(?<![^\W_])(?:{'|'.join(spaced)})(?![^\W_])", *unspaced]
    return re.compile("|".join(choices), re.IGNORECASE)


# What stands before a step's number: "Task 3", "Etapa 2".
STEP_NAME = _any_of("""
    step task phase stage part milestone slice chunk unit sprint wave batch iteration change commit pr fix day
    week session round track workstream paso tarea fase etapa passo tarefa étape tâche schritt aufgabe krok etap
    faza шаг этап фаза задача крок bước adım langkah tahap שלב مرحلہ قدم مرحلة المرحلة الخطوة خطوة படி கட்டம்
    चरण 步骤 步 阶段 階段 任务 ステップ フェーズ タスク 手順 단계
""")

# Headings over the steps themselves.
STEPS = _any_of("""
    steps step_by_step tasks task_list task_breakdown todo* to_do* phases milestones work_items action_items
    implementation_plan implementation_order implementation_sequence implementation_checklist
    implementation_units execution_plan execution_order action_plan order_of plan_of_work work_breakdown pasos
    paso_a_paso tareas etapas fases passos tarefas étapes tâches schritte umsetzungsschritte aufgaben kroki
    krok_po_kroku zadania etapy шаги этапы задачи кроки bước adımlar langkah שלבי* משימות مراحل اقدامات خطوات
    الخطوات படிகள் பணிகள் 步骤 步驟 任务 顺序 手順 ステップ タスク 단계 순서 작업
""")

# Headings over the work in general.
WORK = _any_of("""
    plan implementation* change* work approach solution execution checklist progress roadmap fix fixes edits
    modifications proposal backlog actions deliverables plano cambios implementa* mudanças alterações umsetzung
    änderungen zmiany wdrożeni* план реализаци* изменения תוכנית منصوبہ خطة திட்டம் 计划 实现 实施 方案 改动
    修改 变更 計画 実装 変更 계획 구현 변경
""")

# Headings over the current state and the reasons for the plan. Paths here are only being read.
BACKGROUND = _any_of("""
    context background current existing problem* issues cause* analysis finding* discover* research motivation
    why reference* sources related reuse* pattern* prerequisite* precondition* assumption* constraint* notes
    dependencies learn* insight* investigation contexto problema* contexte kontext kontekst контекст проблем*
    پس_منظر 背景 现状 问题 分析 参考 現状 課題 배경 현황 현재 문제 참고
""")

# Headings over what the plan describes but does not list as work.
DESCRIPTION = _any_of("""
    overview summary goal* objective* purpose requirement* decision* principle* recommendation* benefit*
    advantage* outcome* result* impact flow* workflow* behavio* how_it_works usage example* stories scenario*
    edge_cases rules contents metric* consideration* resources rationale features architecture design scope
    introduction conclusion objetivo* resumen resumo requisito* decisi* decisões objectif* ziel* cel cele
    wymagania przegląd opis цел* требования اہداف مقاصد இலக்கு* 目标 概述 需求 决策 流程 目的 目標 概要 要件
    成果 목표 개요 요구
""")

# Headings over how the work will be checked.
CHECKS = _any_of("""
    verif* validat* acceptance success criteria done test tests testing qa check checks reproduce pruebas
    criterios critérios kryteria validaci* validação testes vérification testy weryfikacja проверк* критерии
    тест* تصدیق சரிபார்* 验证 验收 测试 検証 テスト 確認 검증 테스트
""")

# Headings over what will not be done, or not now.
ASIDE = _any_of("""
    out_of_scope non_goal* not_doing not_in_scope not_chang* not_modif* not_touch* no_change* unchanged
    untouched won't do_not risk* mitigation* alternative* option options trade_off* tradeoff* rollback roll_back
    future follow_up* deferred later question* limitation* troubleshooting riesgo* risco* risque* risik* ryzyk*
    preguntas alternativ* fuera_de fora_d* риск* откат вопросы סיכונים خطرات அபாய* 风险 回滚 不做 不改 不在 后续
    リスク 対象外 리스크 위험 제외
""")

RISKS = _any_of("""
    risk risks caveat* pitfalls gotchas concerns riesgo* risco* risque* risik* ryzyk* риск* סיכונים خطرات مخاطر
    المخاطر அபாய* 风险 リスク 리스크 위험
""")

QUESTIONS = _any_of("""
    questions open_question open_issues open_points open_decisions decisions_needed unresolved unknowns
    clarifications_needed preguntas dudas perguntas questões dúvidas fragen pytania вопросы שאלות سوالات أسئلة
    கேள்விகள் 待确认 待定 未决 开放问题 未解決 確認事項 質問 질문 미해결
""")

# Questions that are open no longer.
SETTLED = _any_of("resolved answered settled decided frequently resueltas resolvidas решённые 已解决 解決済")

# "Next steps" come after the plan.
NEXT = _any_of("next próximos siguientes 次の 下一步 다음")

# Numbered things that are not steps: "Option 2", "Risk 1".
NOT_A_STEP = _any_of("""
    option approach alternative risk issue finding problem bug decision question scenario example case test
    requirement goal principle rule story us fr nfr req r q adr d appendix figure table version v pattern opción
    opção 方案 问题
""")

FILES = _any_of("""
    file* path paths archivo* arquivo* fichier* datei* plik* файл* קבצים فائل* கோப்பு* 文件 ファイル 파일
""")

# Columns that hold a table's steps.
TASK_COLUMN = _any_of("""
    task step action work work_item backlog_item todo tarea paso tarefa задача 任务 步骤 タスク 작업
""")

CREATE = _any_of("""
    create* creating new scaffold crear crea nuevo* criar novo* créer nouveau erstell* neu* utwórz nowy созда*
    нов* tạo יצירת بنائیں உருவாக்க* 新建 新增 创建 作成 新規 생성 신규
""")

CHANGE = _any_of("""
    add added modify modified modifica* update* edit* change changed changes delete* remove* rename* move
    replace rewrite refactor extend implement write fix wire register export extract migrate convert configure
    drop strip document introduce split patch insert append bump upgrade adjust expose integrate define añadir añade
    agregar agrega actualiza* eliminar adicionar atualizar alterar ajouter modifier ändern dodaj добав* измен*
    обнов* удал* sửa thêm עדכון 修改 添加 更新 删除 変更 修正 追加 削除 수정 추가 삭제
""")

# Beside a file in a drawn tree.
CHANGED = _any_of("""
    add added modif* update updated edit edited change changed delete* remove* rename* 修改 删除 変更 수정
""")

# Other verbs that start a step.
ACTION = _any_of("""
    run check verify test build install set setup make use ensure read review inspect open commit deploy confirm
    find identify keep enable disable drop clean generate copy apply handle pass switch start support store show
    render load parse return call improve simplify raise
""")

UNCHANGED = _any_of("""
    unchanged untouched no_change* not_chang* not_modif* no_edit* no_modification* as_is read_only_reference
    for_reference reference_only do_not don't already sin_cambios sem_alteraç* без_изменений 不变 不改 无需
    変更なし 변경_없*
""")

# Before a path, these say that it is only looked at.
LOOKED_AT = _any_of("""
    see like same_as similar_to pattern* follow* mirror* matching reference* read reads per based_on from reuse*
    use uses using via inspect review check run e.g spec 参考 参照
""")

# Of those, the ones that are never the name of the thing to change, as "check" and "pattern" can be.
EXAMPLE = _any_of("""
    see like as same similar follow* mirror* matching based_on reuse* using used via refer according compared
""")

# What these do "from" a file changes that file, unless a later clause starts with one of the next.
TAKES_OUT = _any_of("""
    remove delete drop strip move extract split cut export re_export expose return call emit raise link
""")

BRINGS_IN = _any_of("import read load get take fetch copy inherit")

VERIFY = _any_of("""
    verif* validat* check* confirm* test tests testing run comprob* comprueba ejecuta* vérifi* prüf* провер*
    验证 検証 確認 검증
""")

# The start of a shell command.
COMMAND = re.compile(
    r"(?:[A-Z_]+=\S+ )*(?:cd \S+ && )?(?:(?:pytest|tox|nox|mypy|pyright|tsc|jest|vitest|rspec|phpunit|ctest|make)"
    r"(?: |$)|(?:npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uvx?|poetry|ruff|eslint|go|golangci-lint|cargo|mvn"
    r"|gradle|dotnet|swift|xcodebuild|flutter|dart|mix|bundle|rails|rake|php|composer|just|mise|task|docker|git"
    r"|curl|grep|rg|cat|ls|test|bash|sh|lua|zig|cmake|bazel|terraform|kubectl|helm) \S|\./[\w/.-]+(?: |$)|bin/)"
)
