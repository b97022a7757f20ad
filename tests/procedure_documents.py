"""An invented works' procedures, and data sheets, for the practice site's cameras."""

from tests.support import add

RULES = """# Control room orders

## 1. Fire alarm
1. Sound the siren.
2. Ring the fire crew on 6001.
3. If it is in a store, tell the storekeeper.
4. Hand form F4 to the duty engineer within 90 minutes.

WARNING: Keep the roller doors shut.

## 2. Trench collapse
1. Call the excavation foreman on 6030 if soil has fallen in.

WARNING: Stay back from the edge.

## 3. Person down
1. Call the nurse.
2. Stop the line.

## 4. Solvent spill
1. Call the spill team on 6044.
2. Close the drain valve.

## 5. Electric shock
1. Have the electrician (ext. 6055) isolate the supply.

## 6. Yard code seven
1. Lower the barrier.
2. Radio the shunter.

## 7. Reporting
Injuries must be reported to the works manager within 5 hours.

## 8. Telephone numbers
| Who | Number |
| --- | --- |
| Storekeeper | 6012 |
| Nurse | 6020 |
| Duty engineer | 6077 |
"""
KOREAN_RULES = """# 상황실 근무 지침

## 1. 화재 경보 시 조치
1. 사이렌을 울린다.
2. 소방조(내선 6001)에 연락한다.
3. 화재 경위서를 90분 이내에 당직 기사에게 제출한다.

경고: 셔터를 열지 않는다.

## 2. 끼임 사고
1. 간호사(내선 6020)를 호출한다.
"""
SHEET = """# Safety data sheet

## 1. Identification
Product name: {name}

## 4. First aid measures
Eye contact: {aid}

## 5. Firefighting measures
In case of fire, call the maker on 5550 and evacuate.
"""


def shelve(chat, folder, name="orders.md", text=RULES, **options):
    (path := folder / name).write_text(text, encoding="utf-8")
    return add(chat.assistant.documents, path, **options)[0]
