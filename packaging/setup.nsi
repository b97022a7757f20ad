; The per-user setup program. windows.py defines VERSION, STAGE, SETUP, KILOBYTES and perhaps PACK.
Target amd64-unicode
SetCompressor zlib
ManifestDPIAware true
ManifestSupportedOS all
RequestExecutionLevel user
AllowSkipFiles off

!include MUI2.nsh
!include LogicLib.nsh

; Only this subfolder is ever deleted whole, so choosing a folder that holds other things is safe.
!define PROGRAM "$INSTDIR\program"
!define MODELS "shiftmate-models.zip"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Shiftmate"
!define OLDEST_BUILD 18362 ; Windows 10 1903, the first that honours the manifest's UTF-8 code page
!define EXIT_IN_USE 3
!define EXIT_OLD_WINDOWS 4

Name "Shiftmate"
OutFile "${SETUP}"
BrandingText "Shiftmate ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Shiftmate"
InstallDirRegKey HKCU "${KEY}" "InstallLocation"

!define MUI_ICON "${STAGE}/shiftmate.ico"
!define MUI_UNICON "${STAGE}/shiftmate.ico"
!define MUI_FINISHPAGE_RUN "${PROGRAM}\shiftmate-window.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE Korean

LangString InUse ${LANG_ENGLISH} "Shiftmate is running. Close it, then try again."
LangString InUse ${LANG_KOREAN} "Shiftmate가 실행 중입니다. 종료한 뒤 다시 시도하세요."
LangString OldWindows ${LANG_ENGLISH} "Shiftmate needs Windows 10, version 1903, or later."
LangString OldWindows ${LANG_KOREAN} "Shiftmate를 사용하려면 Windows 10 버전 1903 이상이 필요합니다."
LangString NoPack ${LANG_ENGLISH} "${MODELS} could not be copied. Is the disk full?"
LangString NoPack ${LANG_KOREAN} "${MODELS} 파일을 복사하지 못했습니다. 디스크 공간을 확인하세요."

; A program that is running cannot be opened for writing.
!macro WaitUntilClosed PROGRAM_FILE
  ${DoWhile} ${FileExists} "${PROGRAM}\${PROGRAM_FILE}"
    ClearErrors
    FileOpen $0 "${PROGRAM}\${PROGRAM_FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(InUse)" /SD IDCANCEL IDCANCEL`
      SetErrorLevel ${EXIT_IN_USE}
      Quit
    ${EndIf}
  ${Loop}
!macroend

; An upgrade starts from nothing too, so that no file of the last version can be imported.
!macro RemoveProgram
  !insertmacro WaitUntilClosed shiftmate-window.exe
  !insertmacro WaitUntilClosed shiftmate.exe
  !insertmacro WaitUntilClosed pythonw.exe
  !insertmacro WaitUntilClosed python.exe
  ${If} ${FileExists} "${PROGRAM}\shiftmate.exe"
    RMDir /r "${PROGRAM}"
  ${EndIf}
!macroend

Section
  ReadRegStr $0 HKLM "Software\Microsoft\Windows NT\CurrentVersion" "CurrentBuildNumber"
  ${If} $0 < ${OLDEST_BUILD}
    MessageBox MB_ICONSTOP "$(OldWindows)" /SD IDOK
    SetErrorLevel ${EXIT_OLD_WINDOWS}
    Quit
  ${EndIf}
  !insertmacro RemoveProgram
  SetOutPath "${PROGRAM}"
  File /r "${STAGE}/program/*"
  !ifdef PACK
    SetCompress off
    File "/oname=${MODELS}" "${PACK}"
    SetCompress auto
  !endif

  WriteUninstaller "$INSTDIR\uninstall.exe"
  SetOutPath "$PROFILE" ; where the shortcuts start
  CreateShortcut "$SMPROGRAMS\Shiftmate.lnk" "${PROGRAM}\shiftmate-window.exe"
  CreateShortcut "$DESKTOP\Shiftmate.lnk" "${PROGRAM}\shiftmate-window.exe"
  WriteRegStr HKCU "${KEY}" "DisplayName" "Shiftmate"
  WriteRegStr HKCU "${KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${KEY}" "DisplayIcon" "${PROGRAM}\shiftmate-window.exe"
  WriteRegStr HKCU "${KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" "EstimatedSize" ${KILOBYTES}
  WriteRegDWORD HKCU "${KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${KEY}" "NoRepair" 1

  ; A pack too large to go inside travels beside the setup program.
  ${If} ${FileExists} "$EXEDIR\${MODELS}"
    ClearErrors
    CopyFiles /SILENT "$EXEDIR\${MODELS}" "${PROGRAM}\${MODELS}"
    ${If} ${Errors}
      MessageBox MB_ICONSTOP "$(NoPack)" /SD IDOK
      Abort
    ${EndIf}
  ${EndIf}
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$SMPROGRAMS\Shiftmate.lnk"
  Delete "$DESKTOP\Shiftmate.lnk"
  DeleteRegKey HKCU "${KEY}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
SectionEnd
