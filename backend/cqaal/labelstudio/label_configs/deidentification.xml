<View>
  <Header value="Queue of $cqaal_assignee" size="5" style="margin: 6px"/>
  <Labels name="label" toName="text">
    <Label value="first-name" background="#d55e00"/>
    <Label value="last-name" background="#e69f00"/>
    <Label value="age" background="#cc79a7"/>
    <Label value="full-date" background="#0072b2"/>
    <Label value="date-part" background="#56b4e9"/>
    <Label value="care-unit" background="#009e73"/>
    <Label value="location" background="#999933"/>
    <Label value="phone" background="#882255"/>
    <Label value="id-number" background="#332288"/>
    <Label value="e-mail" background="#44aa99"/>
    <Label value="other" background="#777777"/>
  </Labels>
  <Header value="$cqaal_before" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <Text name="text" value="$text"/>
  <Header value="$cqaal_after" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <Choices name="flag" toName="text" choice="multiple">
    <Choice value="Flag for review"/>
  </Choices>
</View>
